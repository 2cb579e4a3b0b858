#include "log/record_store.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_set>
#include <utility>

#include "base/bytes.h"
#include "base/file.h"

namespace firn::log {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRunSuffix = ".records";
/// A smaller run lies in the checkpoint's own file.
constexpr std::size_t kLeastFileBytes = std::size_t{16} << 10U;

void move_to_end(Records& records, Records later) { std::ranges::move(later, std::back_inserter(records)); }

/// Returns the last record for each key. Removals are kept only if older records may exist elsewhere.
Records latest(Records records, bool keeps_removals) {
  std::vector<bool> is_kept(records.size());
  std::unordered_set<std::string_view> seen;
  for (std::size_t i = records.size(); i-- > 0;)
    is_kept[i] = seen.insert(records[i].key).second && (keeps_removals || records[i].body);
  Records kept;
  for (std::size_t i = 0; i < records.size(); ++i) {
    if (is_kept[i]) kept.push_back(std::move(records[i]));
  }
  return kept;
}

void write_checked(const fs::path& path, std::string_view bytes) {
  std::string whole;
  put_checked(whole, bytes);
  const File file(path, File::Mode::Replace);
  file.write_at(0, whole);
  file.sync();
}

/// Returns nothing if the file is truncated or damaged.
std::optional<std::string> read_checked(const fs::path& path) {
  const std::string whole = File(path, File::Mode::Read).read_all();
  std::string_view rest = whole;
  const std::optional<std::string_view> bytes = take_checked(rest);
  return bytes ? std::optional<std::string>(*bytes) : std::nullopt;
}

}  // namespace

RecordStore::RecordStore(fs::path folder) : folder_(std::move(folder)) {
  if (folder_.empty() || !fs::exists(checkpoint_file())) return;
  const std::optional<std::string> bytes = read_checked(checkpoint_file());
  if (!bytes) throw damaged_file(checkpoint_file(), "is truncated or damaged");
  ByteReader in(*bytes);
  opened_at_ = in.get<Checkpoint>();
  last_file_ = in.get<std::int64_t>();
  while (!in.is_done()) {
    Run& run = runs_[std::string(in.get_text())].emplace_back();
    run.file = in.get<std::int64_t>();
    run.count = in.get<std::uint64_t>();
    if (run.file == 0) run.bytes = std::make_shared<const std::string>(in.get_text());
  }
}

fs::path RecordStore::file_of(const Run& run) const { return folder_ / fmt::format("{}{}", run.file, kRunSuffix); }

Records RecordStore::read(const Run& run) const {
  if (run.file == 0) return decode(*run.bytes);
  const std::optional<std::string> bytes = fs::exists(file_of(run)) ? read_checked(file_of(run)) : std::nullopt;
  if (!bytes) {
    damaged_run_ = run.file;
    require_sound();
  }
  return decode(bytes.value());
}

void RecordStore::require_sound() const {
  if (damaged_run_ != 0) throw damaged_file(file_of({.file = damaged_run_}), "is missing, truncated or damaged");
}

void RecordStore::add(Records records) {
  const std::scoped_lock lock(mutex_);
  for (Record& record : records) {
    recent_bytes_ += sizeof record + (record.body ? record.body->size() : 0);
    Records& of_kind = recent_[record.kind];
    // Some records are replaced by every commit.
    if (!of_kind.empty() && of_kind.back().key == record.key) of_kind.pop_back();
    of_kind.push_back(std::move(record));
  }
}

Records RecordStore::current(std::string_view kind) const {
  const std::shared_lock reading(files_mutex_);
  std::vector<Run> runs;
  Records newer;
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = runs_.find(kind); found != runs_.end()) runs = found->second;
    for (const auto* some : {&frozen_, &recent_}) {
      if (const auto found = some->find(kind); found != some->end()) move_to_end(newer, found->second);
    }
  }
  Records all;
  for (const Run& run : runs) move_to_end(all, read(run));
  move_to_end(all, std::move(newer));
  return latest(std::move(all), false);
}

std::size_t RecordStore::recent_bytes() const {
  const std::scoped_lock lock(mutex_);
  return recent_bytes_;
}

void RecordStore::freeze() {
  const std::scoped_lock lock(mutex_);
  for (auto& [kind, records] : std::exchange(recent_, {})) move_to_end(frozen_[kind], std::move(records));
  recent_bytes_ = 0;
}

// Each run has more than twice as many records as the next, so a record is rewritten only a few times.
void RecordStore::add_run(std::vector<Run>& runs, Records records) {
  const auto is_small = [](const Run& run) { return run.bytes && run.bytes->size() < kLeastFileBytes; };
  records = latest(std::move(records), !runs.empty());
  while (!runs.empty() && (is_small(runs.back()) || runs.back().count <= 2 * records.size())) {
    Records both = read(runs.back());
    runs.pop_back();
    move_to_end(both, std::move(records));
    records = latest(std::move(both), !runs.empty());
  }
  if (records.empty()) return;
  Run& run = runs.emplace_back(Run{0, records.size(), std::make_shared<const std::string>(encode(records))});
  if (folder_.empty() || is_small(run)) return;
  run.file = ++last_file_;
  write_checked(file_of(run), *std::exchange(run.bytes, nullptr));
}

void RecordStore::store(const ByKind<std::vector<Run>>& runs, Checkpoint checkpoint) const {
  std::string bytes;
  ByteWriter out(bytes);
  out.put(checkpoint);
  out.put(last_file_);
  for (const auto& [kind, of_kind] : runs) {
    for (const Run& run : of_kind) {
      out.put_text(kind);
      out.put(run.file);
      out.put(run.count);
      if (run.file == 0) out.put_text(*run.bytes);
    }
  }
  const fs::path draft = checkpoint_file().replace_extension("new");
  write_checked(draft, bytes);
  sync_folder(folder_);
  std::error_code problem;
  fs::rename(draft, checkpoint_file(), problem);
  if (problem) throw disk_error(problem);
  sync_folder(folder_);
}

void RecordStore::write_checkpoint(Checkpoint checkpoint) {
  // No other thread changes `runs_` or `frozen_`, so this one reads them without the lock.
  ByKind<std::vector<Run>> runs = runs_;
  for (const auto& [kind, records] : frozen_) add_run(runs[kind], records);
  std::erase_if(runs, [](const auto& entry) { return entry.second.empty(); });
  if (!folder_.empty()) store(runs, checkpoint);
  ByKind<Records> stored;
  {
    const std::scoped_lock lock(mutex_);
    runs_.swap(runs);
    frozen_.swap(stored);
  }
  if (!folder_.empty()) remove_unused_files();
}

void RecordStore::remove_unused_files() {
  std::set<fs::path> used;
  for (const auto& [kind, runs] : runs_) {
    for (const Run& run : runs) used.insert(file_of(run));
  }
  const std::scoped_lock alone(files_mutex_);
  std::error_code removed_next_time;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, removed_next_time)) {
    if (entry.path().extension() == kRunSuffix && !used.contains(entry.path())) fs::remove(entry, removed_next_time);
  }
}

}  // namespace firn::log
