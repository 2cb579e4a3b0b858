#include "runtime/recent_changes.h"

#include <algorithm>
#include <deque>
#include <limits>

namespace firn::runtime {
namespace {

/// A refresh that comes later than this has the time to read its change by SQL.
constexpr std::chrono::seconds kLongestKept{20};

constexpr std::size_t kLeastLargeBytes = std::size_t{1} << 20U;

Stamp stamp_of(const WriteRef& write) { return write->stamp; }

std::int64_t growth_of(const Write& write) {
  return static_cast<std::int64_t>(write.added.rows) - static_cast<std::int64_t>(write.removed.rows);
}

/// Returns a stamp below which the two snapshots agree.
Stamp first_difference(const plan::Snapshot& first, const plan::Snapshot& second) {
  Stamp lowest =
      first.highest == second.highest ? std::numeric_limits<Stamp>::max() : std::min(first.highest, second.highest) + 1;
  for (const plan::Snapshot* snapshot : {&first, &second}) {
    for (const Stamp stamp : snapshot->excluded) {
      if (first.contains(stamp) || second.contains(stamp)) lowest = std::min(lowest, stamp);
    }
  }
  return lowest;
}

}  // namespace

void RecentChanges::raise_floor(Table& table, Stamp floor) {
  table.floor = std::max(table.floor, floor);
  for (; !table.writes.empty() && table.writes.front()->stamp <= floor; table.writes.pop_front())
    bytes_ -= table.writes.front()->bytes;
}

void RecentChanges::evict_first(std::deque<Arrival>& arrivals) {
  const auto table = tables_.find(arrivals.front().table);
  if (table != tables_.end()) raise_floor(table->second, arrivals.front().stamp);
  arrivals.pop_front();
}

void RecentChanges::add(const WriteRef& write) {
  const std::scoped_lock lock(mutex_);
  Table& table = tables_[write->table];
  table.rows += growth_of(*write);
  if (write->stamp <= table.floor) return;
  table.writes.insert(std::ranges::upper_bound(table.writes, write->stamp, {}, stamp_of), write);
  (write->bytes < kLeastLargeBytes ? small_arrivals_ : large_arrivals_)
      .push_back({write->table, write->stamp, Stopwatch::now()});
  for (bytes_ += write->bytes; bytes_ > budget_;)
    evict_first(large_arrivals_.empty() ? small_arrivals_ : large_arrivals_);
}

void RecentChanges::note_bulk_write(StorageId table, Stamp stamp) {
  const std::scoped_lock lock(mutex_);
  Stamp& floor = tables_[table].floor;
  floor = std::max(floor, stamp);
}

void RecentChanges::add_rows(StorageId table, std::int64_t rows) {
  const std::scoped_lock lock(mutex_);
  tables_[table].rows += rows;
}

void RecentChanges::undo(const Undo& undo) {
  const std::scoped_lock lock(mutex_);
  Table& table = tables_[undo.table];
  std::erase_if(table.writes, [&](const WriteRef& write) {
    if (!std::ranges::binary_search(undo.stamps, write->stamp)) return false;
    table.rows -= growth_of(*write);
    bytes_ -= write->bytes;
    return true;
  });
}

void RecentChanges::evict(StorageId table) {
  const std::scoped_lock lock(mutex_);
  const auto found = tables_.find(table);
  if (found != tables_.end() && !found->second.writes.empty())
    raise_floor(found->second, found->second.writes.back()->stamp);
}

void RecentChanges::forget(StorageId table) {
  evict(table);
  const std::scoped_lock lock(mutex_);
  tables_.erase(table);
}

void RecentChanges::evict_old() {
  const std::scoped_lock lock(mutex_);
  const auto limit = Stopwatch::now() - kLongestKept;
  for (std::deque<Arrival>* arrivals : {&small_arrivals_, &large_arrivals_}) {
    while (!arrivals->empty() && arrivals->front().time < limit) evict_first(*arrivals);
  }
}

std::optional<Writes> RecentChanges::between(StorageId table, const plan::Snapshot& first,
                                             const plan::Snapshot& second) const {
  const Stamp lowest = first_difference(first, second);
  const std::scoped_lock lock(mutex_);
  const auto found = tables_.find(table);
  if (found == tables_.end() || found->second.floor >= lowest) return std::nullopt;
  const std::deque<WriteRef>& writes = found->second.writes;
  Writes differing;
  std::copy_if(std::ranges::lower_bound(writes, lowest, {}, stamp_of), writes.end(), std::back_inserter(differing),
               [&](const WriteRef& write) { return first.contains(write->stamp) != second.contains(write->stamp); });
  return differing;
}

std::int64_t RecentChanges::rows(StorageId table) const {
  const std::scoped_lock lock(mutex_);
  const auto found = tables_.find(table);
  return found == tables_.end() ? 0 : found->second.rows;
}

bool RecentChanges::is_hot(StorageId table) const {
  constexpr std::int64_t kMostRows = 2048;
  constexpr std::ptrdiff_t kWritesCounted = 64;
  const std::scoped_lock lock(mutex_);
  const auto found = tables_.find(table);
  if (found == tables_.end() || found->second.rows > kMostRows) return false;
  // The rows of a table that only grows are expected in the order of their writing, which an index does not keep.
  const std::deque<WriteRef>& writes = found->second.writes;
  const auto removes = [](const WriteRef& write) { return write->removed.rows > 0; };
  return std::ssize(writes) >= kWritesCounted &&
         std::count_if(writes.end() - kWritesCounted, writes.end(), removes) > kWritesCounted / 2;
}

std::size_t RecentChanges::bytes() const {
  const std::scoped_lock lock(mutex_);
  return bytes_;
}

}  // namespace firn::runtime
