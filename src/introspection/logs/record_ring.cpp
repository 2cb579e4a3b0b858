#include "introspection/logs/record_ring.h"

#include <algorithm>

#include "introspection/logs/login_log.h"
#include "introspection/logs/query_log.h"
#include "storage/json.h"

namespace firn::introspection {

namespace {

constexpr const char* kNextKind = "next_query";

std::int64_t stored_next(engine::Engine& engine, std::string_view kind) {
  for (const engine::Record& record : engine.records(kNextKind)) {
    if (record.key == kind) return std::stoll(record.body.value_or("0"));
  }
  return 0;
}

}  // namespace

FIRN_STORED(QueryRecord, id, text, type, session, user, role, database, schema, tag, warehouse, start, end, elapsed,
            error_number, error, produced, inserted, updated, deleted, user_id, accesses)

template <class Record>
void RecordRing<Record>::add(Record record) {
  const std::scoped_lock lock(mutex_);
  if (waiting_.size() == size_) waiting_.pop_front();
  waiting_.push_back(std::move(record));
}

template <class Record>
void RecordRing<Record>::append_to(std::vector<Record>& all) const {
  const std::scoped_lock settled(flush_mutex_);
  std::vector<Record> own = storage::load_all<Record>(store_.engine(), kind_);
  const std::scoped_lock lock(mutex_);
  own.insert(own.end(), waiting_.begin(), waiting_.end());
  std::move(own.rbegin(), own.rbegin() + static_cast<std::ptrdiff_t>(std::min(own.size(), size_)),
            std::back_inserter(all));
}

template <class Record>
void RecordRing<Record>::flush() {
  const std::scoped_lock settled(flush_mutex_);
  std::deque<Record> taken;
  {
    const std::scoped_lock lock(mutex_);
    taken.swap(waiting_);
  }
  if (taken.empty()) return;
  try {
    std::int64_t next = next_ ? *next_ : stored_next(store_.engine(), kind_);
    std::vector<engine::Record> records;
    for (const Record& record : taken)
      records.push_back({kind_, std::to_string(next++ % static_cast<std::int64_t>(size_)), stored_text(record)});
    records.push_back({kNextKind, kind_, std::to_string(next)});
    store_.write_records([&](Instant /*time*/, std::vector<engine::Record>& written) { written = std::move(records); });
    next_ = next;
  } catch (const std::exception&) {
    const std::scoped_lock lock(mutex_);
    for (; !taken.empty() && waiting_.size() < size_; taken.pop_back()) waiting_.push_front(std::move(taken.back()));
    throw;
  }
}

template class RecordRing<QueryRecord>;
template class RecordRing<LoginRecord>;

}  // namespace firn::introspection
