#include "runtime/merger.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/pause.h"
#include "base/thread_priority.h"
#include "runtime/net_changes.h"

namespace firn::runtime {
namespace {

using namespace std::chrono_literals;
using Stopwatch = std::chrono::steady_clock;

constexpr auto kTick = 250ms;
/// A merge costs about a scan of each table that lost rows, however few. So it waits for a pause, or for a good many.
constexpr auto kPause = 2s;
constexpr auto kLongestWait = 30s;
/// Each query looks through the unmerged entries.
constexpr std::size_t kMostEntries = 4096;
constexpr std::size_t kEntriesToHoldBack = 8 * kMostEntries;
/// Laying so many rows over scans takes about as long as a merge's fixed cost. A row for each word of the backlog
/// stands for the rest.
constexpr std::size_t kMostRowsRead = 2'000'000;
/// Opening reads the log since its checkpoint, and parses the records.
constexpr std::size_t kMostRecordBytes = std::size_t{2} << 20U;
constexpr std::uint64_t kLogBytesToCheckpoint = std::uint64_t{4} << 20U;
constexpr std::uint64_t kLogBytesOnClosing = std::uint64_t{64} << 10U;

/// Returns whether the chore succeeded. Whoever calls this does the same work again later.
bool attempt(const std::function<void()>& chore) {
  try {
    chore();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace

Merger::Merger(const Tiers& tiers, log::Log& log, Indexes& indexes, Budgets budgets)
    : tiers_(tiers), log_(log), indexes_(indexes), budgets_(budgets) {}

Merger::~Merger() {
  if (!thread_.joinable()) return;
  thread_ = {};
  indexes_.close();
  if (log_.is_kept()) attempt([&] { merge(log_.frame_bytes() > kLogBytesOnClosing); });
}

void Merger::start() {
  limit_free_blocks(budgets_.free_blocks());
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

void Merger::apply(const LoggedChanges::Cut& cut) {
  const std::map<StorageId, TableEntries> tables = by_table(cut.frames);
  for (const auto& [table, entries] : tables) {
    if (entries.purged > 0 && !entries.is_dropped) indexes_.advance_through(table, entries.purged);
  }
  engine::until_done([&](const engine::Retry& /*previous*/) {
    engine::RetryHints hints;
    const std::unique_ptr<engine::BulkTransaction> bulk = tiers_.store.begin({}, hints, {});
    for (const auto& [table, entries] : tables) {
      if (entries.is_dropped) {
        bulk->drop_table(table);
        continue;
      }
      if (!entries.undone.empty()) bulk->undo(table, entries.undone);
      if (entries.purged > 0) bulk->purge(table, entries.purged);
      for (const engine::NetChange& change : net_changes(entries.writes, entries.purged)) bulk->merge(change);
    }
    tiers_.logged.finish_merge(cut.position, [&] { bulk->commit({cut.position, cut.position}); });
  });
}

void Merger::merge(bool wants_checkpoint) {
  const std::scoped_lock lock(mutex_);
  merge_locked(wants_checkpoint);
}

void Merger::merge_locked(bool wants_checkpoint) {
  wants_checkpoint =
      wants_checkpoint || log_.frame_bytes() > kLogBytesToCheckpoint || log_.record_bytes() > kMostRecordBytes;
  const LoggedChanges::Cut cut = tiers_.logged.cut(wants_checkpoint);
  if (!cut.frames.empty()) apply(cut);
  if (wants_checkpoint) log_.write_checkpoint({cut.position, tiers_.store.last_commit()});
}

void Merger::checkpoint() {
  merge(true);
  tiers_.store.checkpoint(engine::Urgency::Now);
}

void Merger::make_room() {
  const auto is_behind = [&] {
    const LoggedChanges::Backlog backlog = tiers_.logged.backlog();
    return backlog.bytes > budgets_.changes() || backlog.entries > kEntriesToHoldBack;
  };
  if (is_due()) wake_.notify_one();
  if (!is_behind()) return;
  // The merge that is under way may be enough.
  const std::scoped_lock lock(mutex_);
  if (is_behind()) merge_locked(false);
}

void Merger::copy_to(const std::filesystem::path& folder, const Watch& watch) {
  checkpoint();
  tiers_.store.copy_to(folder, watch, [&](const std::function<void()>& begin) {
    const std::scoped_lock lock(mutex_);
    const log::Position end = tiers_.logged.cut(true, begin).position;
    log_.copy_to(folder, end);
  });
}

bool Merger::is_due() const {
  if (log_.record_bytes() > kMostRecordBytes) return true;
  const LoggedChanges::Backlog backlog = tiers_.logged.backlog();
  const Stopwatch::time_point now = Stopwatch::now();
  return backlog.entries > 0 &&
         (backlog.entries > kMostEntries || backlog.rows_read > kMostRowsRead + (backlog.bytes / 8) ||
          backlog.bytes > budgets_.changes() / 2 || now > backlog.newest + kPause ||
          now > backlog.oldest + kLongestWait);
}

// The share changes in coarse steps, since setting it is a statement.
void Merger::share_memory() {
  const std::size_t step = budgets_.changes() / 4;
  const std::size_t held = std::max(tiers_.recent.bytes(), tiers_.logged.backlog().bytes) + indexes_.bytes();
  const std::size_t left = std::min(held, budgets_.changes() + budgets_.indexes()) / step * step;
  if (left == left_memory_) return;
  tiers_.store.leave_memory(left);
  left_memory_ = left;
}

void Merger::run(const std::stop_token& stop) {
  lower_thread_priority();
  std::int64_t last_commit = 0;
  Stopwatch::time_point busy_at;
  while (!stop.stop_requested()) {
    {
      std::unique_lock lock(wake_mutex_);
      wake_.wait_for(lock, stop, kTick, [&] { return is_due(); });
    }
    if (stop.stop_requested()) return;
    is_failing_ = is_due() && !attempt([&] { merge(); });
    if (is_failing_) pause(1s, stop);
    tiers_.recent.evict_old();
    release_idle_blocks();
    attempt([&] { indexes_.maintain(); });
    attempt([&] { share_memory(); });
    if (const std::int64_t commit = tiers_.store.last_commit(); commit != last_commit) {
      last_commit = commit;
      busy_at = Stopwatch::now();
    }
    const bool is_idle = Stopwatch::now() > std::max(busy_at, tiers_.logged.backlog().newest) + (2 * kPause);
    attempt([&] { tiers_.store.checkpoint(is_idle ? engine::Urgency::Idle : engine::Urgency::Busy); });
  }
}

}  // namespace firn::runtime
