#include "runtime/logged_changes.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/overloaded.h"
#include "runtime/log_entries.h"

namespace firn::runtime {
namespace {

/// The kind of the record that holds the last row id given out.
constexpr const char* kRowIdRecord = "row_id";

std::size_t bytes_in(const Entries& entries) {
  std::size_t bytes = 0;
  for (const Entry& entry : entries) {
    if (const auto* write = std::get_if<WriteRef>(&entry)) bytes += (*write)->bytes;
  }
  return bytes;
}

}  // namespace

LoggedChanges::LoggedChanges(log::Log& log, engine::ColumnStore& store, RecentChanges& recent)
    : log_(log), store_(store), recent_(recent), replayed_(log.replay(store.last_commit())) {
  if (store.opened_at().needed > log.end()) throw log.lacks_frames();
  std::erase_if(replayed_, [&](const log::Frame& frame) { return frame.position <= store.opened_at().merged; });
}

Stamp LoggedChanges::adopt(const engine::StoredTables& tables) {
  for (const log::Record& record : log_.records(kRowIdRecord)) logged_row_id_ = std::stoll(record.body.value_or(""));
  store_.new_row_ids(logged_row_id_);
  Stamp highest = 0;
  for (const auto& [id, table] : tables) recent_.note_bulk_write(id, table.highest);
  for (const log::Frame& frame : std::exchange(replayed_, {})) {
    Entries entries = decode_entries(frame.payload);
    std::erase_if(entries, [&](const Entry& entry) { return !tables.contains(table_of(entry)); });
    for (const Entry& entry : entries) {
      if (const auto* write = std::get_if<WriteRef>(&entry)) highest = std::max(highest, (*write)->stamp);
      if (const auto* undo = std::get_if<Undo>(&entry)) highest = std::max(highest, undo->stamps.back());
    }
    take_in(frame.position, std::move(entries));
  }
  for (const auto& [id, table] : tables) recent_.add_rows(id, table.rows - recent_.rows(id));
  return highest;
}

void LoggedChanges::take_in(log::Position position, Entries entries) {
  if (entries.empty()) return;
  for (const Entry& entry : entries) {
    std::visit(
        Overloaded{[&](const WriteRef& write) { recent_.add(write); }, [&](const Undo& undo) { recent_.undo(undo); },
                   [&](const Drop& drop) { recent_.forget(drop.table); }, [](const Purge& /*purge*/) {}},
        entry);
  }
  const std::scoped_lock lock(mutex_);
  backlog_.newest = std::chrono::steady_clock::now();
  if (frames_.empty()) backlog_.oldest = backlog_.newest;
  backlog_.entries += entries.size();
  backlog_.bytes += bytes_in(entries);
  frames_.push_back(std::make_shared<const LoggedFrame>(LoggedFrame{position, std::move(entries)}));
}

log::Position LoggedChanges::add(log::Records records, Entries entries, std::string payload,
                                 log::Durability durability) {
  if (durability != log::Durability::Deferred) store_.require_writable();
  const std::scoped_lock lock(log_mutex_);
  const std::int64_t row_id = std::max(store_.last_row_id(), logged_row_id_);
  if (row_id > logged_row_id_) records.push_back({kRowIdRecord, "", std::to_string(row_id)});
  log::Frame frame{store_.last_commit(), std::move(records), std::move(payload)};
  const log::Position position = log_.append(std::move(frame), durability);
  logged_row_id_ = row_id;
  take_in(position, std::move(entries));
  return position;
}

void LoggedChanges::sync_written() {
  if (!log_.owes_sync()) return;
  const std::scoped_lock lock(log_mutex_);
  log_.sync_written();
}

void LoggedChanges::defer(log::Records records, Entries entries) {
  std::string payload = encode_entries(entries);
  add(std::move(records), std::move(entries), std::move(payload), log::Durability::Deferred);
}

LoggedChanges::View LoggedChanges::view() const {
  const std::scoped_lock lock(mutex_);
  return {{frames_.begin(), frames_.end()}, merge_steps_};
}

std::int64_t LoggedChanges::merge_steps() const {
  const std::scoped_lock lock(mutex_);
  return merge_steps_;
}

LoggedChanges::Backlog LoggedChanges::backlog() const {
  const std::scoped_lock lock(mutex_);
  return backlog_;
}

void LoggedChanges::note_read(std::size_t rows) {
  const std::scoped_lock lock(mutex_);
  backlog_.rows_read += rows;
}

LoggedChanges::Cut LoggedChanges::cut(bool rotates, const std::function<void()>& meanwhile) {
  store_.require_writable();
  const std::scoped_lock lock(log_mutex_);
  log_.sync();
  if (rotates) log_.rotate();
  if (meanwhile) meanwhile();
  return {view().frames, log_.end()};
}

void LoggedChanges::finish_merge(log::Position position, const std::function<void()>& commit) {
  std::unique_lock lock(mutex_);
  ++merge_steps_;
  lock.unlock();
  try {
    commit();
  } catch (...) {
    lock.lock();
    ++merge_steps_;
    throw;
  }
  lock.lock();
  ++merge_steps_;
  for (; !frames_.empty() && frames_.front()->position <= position; frames_.pop_front()) {
    backlog_.entries -= frames_.front()->entries.size();
    backlog_.bytes -= bytes_in(frames_.front()->entries);
  }
  backlog_.oldest = std::chrono::steady_clock::now();
  backlog_.rows_read = 0;
}

}  // namespace firn::runtime
