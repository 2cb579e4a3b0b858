#include "refresh/history/journal.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "refresh/history/lag.h"
#include "storage/records.h"

namespace firn::refresh {
namespace {

constexpr std::chrono::days kHistoryKept{7};
/// This is as many as one query can ask for. A series of NO_DATA refreshes counts once.
constexpr std::size_t kMostSeriesKept = 10000;
/// A long history is parsed when it is first read, or else after this long, so that it can expire.
constexpr std::chrono::seconds kLongestUnparsed{30};
constexpr std::size_t kFewestLeftUnparsed = 500;

std::vector<std::string> triggers_between(const GraphRecord& old, const GraphRecord& now) {
  std::vector<std::string> triggers;
  if (old.settings.target_lag != now.settings.target_lag) triggers.emplace_back("ALTER_TARGET_LAG");
  if (old.settings.warehouse != now.settings.warehouse) triggers.emplace_back("ALTER_WAREHOUSE");
  if (old.settings.suspended != now.settings.suspended) {
    triggers.emplace_back(now.settings.suspended == catalog::SuspendReason::None ? "RESUME" : "SUSPEND");
  }
  if (triggers.empty() && (old.name != now.name || old.inputs != now.inputs || old.query != now.query)) {
    triggers.emplace_back("NONE");
  }
  return triggers;
}

/// A position in a series of refreshes, which is read newest first.
struct Cursor {
  const RefreshSeries* series;
  std::int64_t index;

  [[nodiscard]] Instant time() const { return series->first.data_timestamp + series->step * index; }
  bool operator<(const Cursor& other) const {
    return std::tuple(time(), series->first.end, series->first.table) <
           std::tuple(other.time(), other.series->first.end, other.series->first.table);
  }
};

}  // namespace

void Journal::Entry::set_failures(ObjectId table, int count) {
  if (std::exchange(failures, count) == count) return;
  const engine::Record record = to_record(FailureCount{table, count});
  unstored.push_back(count == 0 ? storage::removal(record) : record);
}

void Journal::Entry::close_span(Instant now) {
  spans.back().valid_to = now;
  unstored.push_back(to_record(spans.back()));
}

void Journal::Entry::retire(ObjectId table) {
  if (progress) unstored.push_back(storage::removal(to_record(*std::exchange(progress, nullptr))));
  progress_is_unstored = false;
  set_failures(table, 0);
}

void Journal::Entry::expire(Instant before) {
  const auto is_old = [&](const RefreshSeries& series) {
    return series.first.data_timestamp + series.step * series.count < before;
  };
  while (history.size() > kMostSeriesKept || (!history.empty() && is_old(history.front()))) {
    unstored.push_back(storage::removal(to_record(history.front())));
    history.pop_front();
  }
  unstored_series = std::min(unstored_series, history.size());
  // A dropped table keeps its last span for as long as it can be restored.
  while (spans.size() > (progress ? 1 : 0) && spans.front().valid_to.value_or(before) < before) {
    unstored.push_back(storage::removal(to_record(spans.front())));
    spans.pop_front();
  }
}

void Journal::Entry::take_unstored(std::vector<engine::Record>& records) {
  std::ranges::move(std::exchange(unstored, {}), std::back_inserter(records));
  if (std::exchange(progress_is_unstored, false)) records.push_back(to_record(*progress));
  for (; unstored_series > 0; --unstored_series)
    records.push_back(to_record(history[history.size() - unstored_series]));
}

Journal::Journal(storage::Store& store, std::function<void(const RefreshRecord&)> on_refresh)
    : store_(store), on_refresh_(std::move(on_refresh)), started_(store.path()) {
  StoredState state = load_state(store.engine());
  for (Progress& progress : state.progress) {
    store.ledger().amend(progress.table, progress.audit, progress.data_timestamp);
    Entry& entry = entries_[progress.table];
    entry.progress = std::make_shared<const Progress>(std::move(progress));
  }
  for (const FailureCount& failures : state.failures) entries_[failures.table].failures = failures.count;
  unparsed_history_ = std::move(state.history);
  for (GraphRecord& span : state.spans) entries_[span.table].spans.push_back(std::move(span));
  if (unparsed_history_.size() < kFewestLeftUnparsed) std::ignore = lock_with_history();
  add_interrupted();
}

std::unique_lock<std::mutex> Journal::lock_with_history() const {
  std::unique_lock lock(mutex_);
  if (unparsed_history_.empty()) return lock;
  std::vector<RefreshSeries> older = parse_history(unparsed_history_);
  std::exchange(unparsed_history_, {});
  for (RefreshSeries& series : std::views::reverse(older))
    entries_[series.first.table].history.push_front(std::move(series));
  return lock;
}

void Journal::add_interrupted() {
  std::vector<RefreshRecord> records = started_.left_over();
  std::ranges::sort(records, {}, &RefreshRecord::data_timestamp);
  for (RefreshRecord& record : records) {
    const std::optional<RefreshRecord> last = last_refresh(record.table);
    if (last && last->data_timestamp >= record.data_timestamp) continue;
    store_.clock().advance_to(record.data_timestamp);
    record.state = RefreshState::Cancelled;
    record.error_number = errc::kCancelled.number;
    record.message = "The refresh was cut short: Firn stopped before its end was stored.";
    record.end = record.start;
    Entry& entry = entries_[record.table];
    entry.history.push_back({std::move(record)});
    ++entry.unstored_series;
  }
}

void Journal::note_start(const RefreshRecord& record) {
  const std::scoped_lock lock(mutex_);
  started_.add(record);
}

const Journal::Entry& Journal::entry(ObjectId table) const {
  static const Entry kNone;
  const auto found = entries_.find(table);
  return found == entries_.end() ? kNone : found->second;
}

ProgressRef Journal::progress(ObjectId table) const {
  const std::scoped_lock lock(mutex_);
  return entry(table).progress;
}

int Journal::add(const RefreshRecord& record, const ProgressRef& progress, bool stored) {
  if (on_refresh_) on_refresh_(record);
  const std::scoped_lock lock(mutex_);
  started_.note_end(record);
  Entry& entry = entries_[record.table];
  if (!entry.history.empty() && entry.history.back().extend(record)) {
    entry.unstored_series = std::max<std::size_t>(entry.unstored_series, 1);
  } else {
    entry.history.push_back({record});
    if (!stored || entry.unstored_series > 0) ++entry.unstored_series;
  }
  if (progress) {
    entry.progress = progress;
    entry.progress_is_unstored = !stored;
    entry.set_failures(record.table, 0);
  } else if (record.state == RefreshState::Failed && record.trigger == RefreshTrigger::Scheduled &&
             record.error_number != errc::kResource.number && record.error_number != errc::kQuotaExceeded.number) {
    entry.set_failures(record.table, entry.failures + 1);
  }
  return entry.failures;
}

void Journal::adopt(ProgressRef progress) {
  const std::scoped_lock lock(mutex_);
  Entry& entry = entries_[progress->table];
  entry.progress = std::move(progress);
}

void Journal::clear_failures(ObjectId table) {
  const std::scoped_lock lock(mutex_);
  entries_[table].set_failures(table, 0);
}

void Journal::follow(const Graph& graph, Instant now) {
  const std::scoped_lock lock(mutex_);
  for (const NodeRef& node : graph.nodes()) {
    const catalog::Relation& table = node->table;
    Entry& entry = entries_[table.id];
    GraphRecord span{table.id, node->name, node->inputs, table.definition().query, table.dynamic(), now};
    if (entry.spans.empty()) {
      span.valid_from = table.created_on;
      span.triggers = {"CREATE_DYNAMIC_TABLE"};
    } else if (entry.spans.back().valid_to) {
      span.triggers = {"NONE"};
    } else {
      span.triggers = triggers_between(entry.spans.back(), span);
      if (span.triggers.empty()) continue;
      span.valid_from = std::max(now, entry.spans.back().valid_from + Duration(1));
      entry.close_span(span.valid_from);
    }
    entry.unstored.push_back(to_record(entry.spans.emplace_back(std::move(span))));
  }
  for (auto& [table, entry] : entries_) {
    // A table that is being created has its progress before any graph has the table, but no span.
    if (entry.spans.empty() || graph.find(table)) continue;
    if (!entry.spans.back().valid_to) entry.close_span(now);
    if (!graph.catalog()->dropped().contains(table)) entry.retire(table);
  }
}

void Journal::queue_for_next_commit(const std::vector<NodeRef>& tables) {
  const std::scoped_lock lock(mutex_);
  std::vector<engine::Record> records;
  for (const NodeRef& node : tables) entries_[node->table.id].take_unstored(records);
  store_.add_to_backlog(std::move(records));
}

void Journal::flush() {
  std::unique_lock check(mutex_);
  const bool must_expire = std::chrono::steady_clock::now() > opened_ + kLongestUnparsed ||
                           unparsed_history_.size() > 2 * kMostSeriesKept * entries_.size();
  check.unlock();
  if (must_expire) std::ignore = lock_with_history();
  std::vector<std::string> ended;
  // This runs between commits, so that a table's earlier progress cannot be stored after its later one.
  store_.write_records([&](Instant /*last_commit*/, std::vector<engine::Record>& /*records*/) {
    const std::scoped_lock lock(mutex_);
    std::vector<engine::Record> records;
    for (auto& [table, entry] : entries_) {
      entry.expire(store_.now() - kHistoryKept);
      entry.take_unstored(records);
    }
    store_.add_to_backlog(std::move(records));
    ended = started_.ended();
    std::erase_if(entries_, [](const auto& each) {
      return !each.second.progress && each.second.history.empty() && each.second.spans.empty();
    });
  });
  const std::scoped_lock lock(mutex_);
  started_.forget(ended);
}

storage::Holds Journal::holds() const {
  const std::scoped_lock lock(mutex_);
  storage::Holds holds;
  for (const auto& [table, entry] : entries_) {
    if (!entry.progress || (!entry.spans.empty() && entry.spans.back().valid_to)) continue;
    for (const Position& position : entry.progress->positions) {
      Instant& oldest = holds.try_emplace(position.table, position.committed).first->second;
      oldest = std::min(oldest, position.committed);
    }
  }
  return holds;
}

std::vector<RefreshRecord> Journal::refreshes(const HistoryFilter& filter) const {
  const auto lock = lock_with_history();
  std::vector<Cursor> heap;
  for (const auto& [table, entry] : entries_) {
    std::size_t taken = 0;
    for (const RefreshSeries& series : std::views::reverse(entry.history)) {
      if (series.first.data_timestamp > filter.to || (filter.wanted && !filter.wanted(series.first))) continue;
      const Cursor cursor{
          &series,
          series.count == 1 ? 0 : std::min(series.count - 1, (filter.to - series.first.data_timestamp) / series.step)};
      if (cursor.time() < filter.from || taken++ == filter.limit) break;
      heap.push_back(cursor);
    }
  }
  std::ranges::make_heap(heap, std::less{});
  std::vector<RefreshRecord> found;
  while (!heap.empty() && found.size() < filter.limit) {
    std::ranges::pop_heap(heap, std::less{});
    Cursor& newest = heap.back();
    found.push_back(newest.series->at(newest.index--));
    if (newest.index < 0 || newest.time() < filter.from) {
      heap.pop_back();
    } else {
      std::ranges::push_heap(heap, std::less{});
    }
  }
  return found;
}

std::optional<RefreshRecord> Journal::last_refresh(ObjectId table) const {
  const auto lock = lock_with_history();
  const std::deque<RefreshSeries>& history = entry(table).history;
  return history.empty() ? std::nullopt : std::optional(history.back().at(history.back().count - 1));
}

std::vector<GraphRecord> Journal::spans() const {
  const std::scoped_lock lock(mutex_);
  std::vector<GraphRecord> all;
  for (const auto& [table, entry] : entries_) all.insert(all.end(), entry.spans.begin(), entry.spans.end());
  std::ranges::stable_sort(all, {}, &GraphRecord::valid_from);
  return all;
}

Instant Journal::span_start(ObjectId table) const {
  const std::scoped_lock lock(mutex_);
  const std::deque<GraphRecord>& spans = entry(table).spans;
  return spans.empty() ? Instant() : spans.back().valid_from;
}

std::optional<LagFigures> Journal::lag(ObjectId table, Instant since, Instant now) const {
  const auto lock = lock_with_history();
  return measure_lag(entry(table).history, since, now);
}

RefreshTotals Journal::totals(ObjectId table, Instant since) const {
  const auto lock = lock_with_history();
  RefreshTotals totals;
  for (const RefreshSeries& series : std::views::reverse(entry(table).history)) {
    const RefreshRecord& record = series.first;
    if (record.data_timestamp < since) break;
    if (record.action == RefreshAction::NoData) continue;
    totals.succeeded += record.state == RefreshState::Succeeded ? 1 : 0;
    totals.failed += record.state == RefreshState::Failed ? 1 : 0;
    totals.time += record.time_spent();
  }
  return totals;
}

}  // namespace firn::refresh
