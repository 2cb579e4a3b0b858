#include "refresh/history/records.h"

#include <fmt/format.h>

#include <algorithm>

#include "storage/json.h"

namespace firn::refresh {

FIRN_STORED(Position, table, committed)
FIRN_STORED(Timing, time, rows)
FIRN_STORED(Costs, build, built_from, rebuild, refreshes, rebuilds_in_a_row)
FIRN_STORED(Progress, table, data_timestamp, plan_hash, fields, positions, stages, audit, thaws, costs, views)
FIRN_STORED(FailureCount, table, count)
FIRN_STORED(ChangedInput, name, kind, rows_added, rows_removed)
FIRN_STORED(RefreshRecord, table, name, query_id, trigger, state, action, error_number, message, reinit_reason,
            warehouse, data_timestamp, start, end, previous_data_timestamp, target_lag, graph_valid_from,
            last_dependency, rows_inserted, rows_deleted, queued, compilation, execution, changed_inputs)
FIRN_STORED(RefreshSeries, first, count, step)
FIRN_STORED(GraphInput, name, kind, behind_boundary, through_view)
FIRN_STORED(GraphRecord, table, name, inputs, query, settings, valid_from, valid_to, triggers)

namespace {

constexpr const char* kProgress = "progress";
constexpr const char* kFailureCount = "strikes";
constexpr const char* kSeries = "refresh";
constexpr const char* kSpan = "graph";

/// A series stores one delay from data timestamp to end, so each of its refreshes' delays must be this close to it.
constexpr std::chrono::milliseconds kDelayTolerance{20};
/// The tolerance grows with the period up to this, so that a large graph's jitter does not make a record of each
/// refresh.
constexpr std::chrono::milliseconds kMostDelayTolerance{100};

std::string key_of(ObjectId table, Instant time) {
  return fmt::format("{}@{}", raw(table), time.time_since_epoch().count());
}

Duration delay(const RefreshRecord& record) {
  return record.end.value_or(record.data_timestamp) - record.data_timestamp;
}

bool found_no_data(const RefreshRecord& record) {
  return record.action == RefreshAction::NoData && record.trigger == RefreshTrigger::Scheduled;
}

}  // namespace

RefreshRecord RefreshSeries::at(std::int64_t index) const {
  RefreshRecord record = first;
  if (index == 0) return record;
  const Duration shift = step * index;
  record.data_timestamp += shift;
  record.previous_data_timestamp = record.data_timestamp - step;
  for (std::optional<Instant>* time : {&record.start, &record.end}) {
    if (*time) **time += shift;
  }
  constexpr std::size_t kTail = 12;
  record.query_id.replace(record.query_id.size() - kTail, kTail, fmt::format("{:012x}", index));
  return record;
}

bool RefreshSeries::extend(const RefreshRecord& next) {
  if (!found_no_data(first) || !found_no_data(next)) return false;
  const Duration gap = next.data_timestamp - (first.data_timestamp + step * (count - 1));
  if ((count > 1 && gap != step) || next.target_lag != first.target_lag ||
      next.graph_valid_from != first.graph_valid_from ||
      std::chrono::abs(delay(next) - delay(first)) >
          std::max<Duration>(kDelayTolerance, std::min<Duration>(gap / 8, kMostDelayTolerance))) {
    return false;
  }
  step = gap;
  ++count;
  return true;
}

engine::Record to_record(const Progress& progress) {
  return {kProgress, std::to_string(raw(progress.table)), stored_text(progress)};
}
engine::Record to_record(const FailureCount& failures) {
  return {kFailureCount, std::to_string(raw(failures.table)), stored_text(failures)};
}
engine::Record to_record(const RefreshSeries& series) {
  return {kSeries, key_of(series.first.table, series.first.data_timestamp), stored_text(series)};
}
engine::Record to_record(const GraphRecord& span) {
  return {kSpan, key_of(span.table, span.valid_from), stored_text(span)};
}

std::optional<RefreshSeries> parse_series(std::string_view text) {
  try {
    return nlohmann::json::parse(text).get<RefreshSeries>();
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

StoredState load_state(engine::Engine& engine) {
  using storage::load_all;
  StoredState state{load_all<Progress>(engine, kProgress), load_all<FailureCount>(engine, kFailureCount),
                    engine.records(kSeries), load_all<GraphRecord>(engine, kSpan)};
  std::ranges::sort(state.spans, {}, &GraphRecord::valid_from);
  return state;
}

std::vector<RefreshSeries> parse_history(const std::vector<engine::Record>& records) {
  std::vector<RefreshSeries> history;
  history.reserve(records.size());
  for (const engine::Record& record : records) history.push_back(nlohmann::json::parse(record.body.value_or("")));
  std::ranges::sort(history, {}, [](const RefreshSeries& series) { return series.first.data_timestamp; });
  return history;
}

}  // namespace firn::refresh
