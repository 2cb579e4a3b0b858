#include "introspection/refresh_history.h"

#include "access/checks.h"
#include "base/strings.h"
#include "introspection/monitoring.h"
#include "refresh/explain/disclosure.h"
#include "types/json.h"

namespace firn::introspection {

using namespace execution;

namespace {

using refresh::RefreshAction;
using refresh::RefreshRecord;
using refresh::RefreshState;

constexpr std::string_view kRefreshColumns =
    "NAME SCHEMA_NAME DATABASE_NAME STATE STATE_CODE STATE_MESSAGE QUERY_ID DATA_TIMESTAMP:time "
    "GRAPH_HISTORY_VALID_FROM:time REFRESH_START_TIME:time REFRESH_END_TIME:time COMPLETION_TARGET:time "
    "TARGET_LAG_SEC:seconds QUALIFIED_NAME LAST_COMPLETED_DEPENDENCY:object STATISTICS:object REFRESH_ACTION "
    "REFRESH_TRIGGER WAREHOUSE INPUTS_WITH_CHANGED_DATA:array REINIT_REASON EXECUTE_AS_USER SECONDARY_ROLE_NAMES";
/// These are the column names that older tutorials use.
constexpr std::string_view kOlderColumns =
    " REFRESH_VERSION:time REFRESH_STATUS REFRESH_ERROR_MESSAGE REFRESH_METRICS:object";

bool is_unfinished(RefreshState state) { return state == RefreshState::Scheduled || state == RefreshState::Executing; }

bool is_error(RefreshState state) {
  return state == RefreshState::Failed || state == RefreshState::Cancelled || state == RefreshState::UpstreamFailed;
}

const char* older_status(RefreshState state) {
  if (is_unfinished(state)) return "RUNNING";
  if (state == RefreshState::Skipped) return "";
  return is_error(state) ? "FAILED" : "SUCCESSFUL";
}

std::string milliseconds(Duration duration) {
  return json::number(std::chrono::round<std::chrono::milliseconds>(duration).count());
}

std::string statistics(const RefreshRecord& record) {
  if (is_unfinished(record.state)) return "{}";
  json::Members members{{"queuedTimeMs", milliseconds(record.queued)},
                        {"compilationTimeMs", milliseconds(record.compilation)},
                        {"executionTimeMs", milliseconds(record.execution)}};
  if (record.state == RefreshState::Succeeded) {
    members.insert(members.end(), {{"numInsertedRows", json::number(record.rows_inserted)},
                                   {"numDeletedRows", json::number(record.rows_deleted)},
                                   {"numCopiedRows", "0"},
                                   {"numAddedPartitions", "0"},
                                   {"numRemovedPartitions", "0"}});
  }
  return json::object(std::move(members));
}

std::optional<std::string> changed_inputs(const RefreshRecord& record) {
  if (record.changed_inputs.empty()) return std::nullopt;
  std::vector<std::string> inputs;
  for (const refresh::ChangedInput& input : record.changed_inputs) {
    const std::string counts = json::object({{"numRegisteredRows", json::number(input.rows_added)},
                                             {"numUnregisteredRows", json::number(input.rows_removed)},
                                             {"numAddedPartitions", "0"},
                                             {"numRemovedPartitions", "0"}});
    inputs.push_back(
        json::object({{"name", json::string(input.name)},
                      {"kind", json::string(name_of(input.kind))},
                      {input.kind == catalog::RelationKind::View ? "baseTableStatisticsAgg" : "statistics", counts}}));
  }
  return json::array(inputs);
}

std::optional<std::string> last_dependency(const RefreshRecord& record) {
  if (record.last_dependency.empty()) return std::nullopt;
  return json::object({{"qualified_name", json::string(record.last_dependency)},
                       {"data_timestamp", milliseconds(record.data_timestamp.time_since_epoch())}});
}

Cells record_cells(const RefreshRecord& record, const Seconds& seconds) {
  std::optional<Instant> completion_target;
  if (record.previous_data_timestamp && record.target_lag) {
    completion_target = *record.previous_data_timestamp + *record.target_lag;
  }
  const std::string figures = statistics(record);
  return {{"STATE", refresh::name_of(record.state)},
          {"STATE_CODE", state_code(record)},
          {"STATE_MESSAGE", unless_empty(record.message)},
          {"QUERY_ID", unless_empty(record.query_id)},
          {"DATA_TIMESTAMP", record.data_timestamp},
          {"GRAPH_HISTORY_VALID_FROM", record.graph_valid_from},
          {"REFRESH_START_TIME", record.start},
          {"REFRESH_END_TIME", record.end},
          {"COMPLETION_TARGET", completion_target},
          {"TARGET_LAG_SEC", seconds(record.target_lag)},
          {"LAST_COMPLETED_DEPENDENCY", last_dependency(record)},
          {"STATISTICS", figures},
          {"REFRESH_ACTION", unless_empty(name_of(record.action))},
          {"REFRESH_TRIGGER", name_of(record.trigger)},
          {"WAREHOUSE", unless_empty(record.action == RefreshAction::NoData ? "" : record.warehouse)},
          {"INPUTS_WITH_CHANGED_DATA", changed_inputs(record)},
          {"REINIT_REASON", unless_empty(record.reinit_reason)},
          {"REFRESH_VERSION", record.data_timestamp},
          {"REFRESH_STATUS", unless_empty(older_status(record.state))},
          {"REFRESH_ERROR_MESSAGE", unless_empty(record.message)},
          {"REFRESH_METRICS", figures}};
}

/// Gives a refresh the name that its table has now, so that a rename does not cut the history in two.
class PresentNames {
 public:
  explicit PresentNames(catalog::CatalogRef catalog) : catalog_(std::move(catalog)) {}

  const refresh::TableName& of(const RefreshRecord& record) {
    const auto [known, is_new] = names_.try_emplace(record.table);
    if (is_new) {
      const auto* table = catalog_->get_even_if_dropped<catalog::Relation>(record.table);
      if (table != nullptr && catalog_->get<catalog::Schema>(table->parent) != nullptr)
        known->second = refresh::name_in(*catalog_, *table);
    }
    return known->second ? *known->second : record.name;
  }

 private:
  catalog::CatalogRef catalog_;
  std::map<ObjectId, std::optional<refresh::TableName>> names_;
};

bind::Table refresh_history(const SessionState& state, const Row& args) {
  const Instant now = state.services.store.now();
  const auto end = instant_argument(args[1]);
  const auto named = name_argument(state, args[3]);
  const std::string prefix = is_null(args[4]) ? "" : std::get<std::string>(args[4]);
  const bool errors_only = args[5] == Value(true);
  const bool skips_idle = args.size() > 6 && args[6] == Value(false);
  PresentNames names(state.services.store.catalog());
  const refresh::HistoryFilter filter{
      .from =
          std::max(instant_argument(args[0]).value_or(end.value_or(now) - std::chrono::days(1)), now - kHistoryKept),
      .to = end.value_or(now),
      .limit = limit_argument(args[2]),
      .wanted = [&, shown = access::may_monitor(state)](const RefreshRecord& record) {
        if (skips_idle && record.action == RefreshAction::NoData && record.state == RefreshState::Succeeded)
          return false;
        return (!errors_only || is_error(record.state)) && named(names.of(record)) && shown(record.table) &&
               starts_ignoring_case(names.of(record).qualified, prefix);
      }};
  const Seconds seconds(*state.services.store.catalog());
  Listing rows(std::string(kRefreshColumns).append(state.services.strict ? "" : kOlderColumns), seconds.digits());
  for (const RefreshRecord& record : refreshes_for(state, filter)) {
    rows.add(record_cells(record, seconds), name_cells(names.of(record)));
  }
  return rows.take();
}

}  // namespace

void withhold_messages(const SessionState& state, std::span<RefreshRecord> records) {
  const refresh::GraphRef graph = state.services.dynamic_tables.graph();
  const bind::Names names = state.names(*graph->catalog(), "SELECT");
  for (RefreshRecord& record : records) record.message = message_for(names.access(), *graph, record);
}

std::vector<RefreshRecord> refreshes_for(const SessionState& state, const refresh::HistoryFilter& filter) {
  std::vector<RefreshRecord> records = state.services.dynamic_tables.refresh_history(filter);
  withhold_messages(state, records);
  return records;
}

std::string refresh_view_columns() {
  return std::string(kRefreshColumns)
      .insert(kRefreshColumns.find(" STATE "), " ID:number SCHEMA_ID:number DATABASE_ID:number");
}

bind::Table all_refreshes(const SessionState& state) {
  constexpr std::size_t kMostWithWork = 50'000;
  constexpr std::size_t kMostWithoutData = 10'000;
  const catalog::CatalogRef catalog = state.services.store.catalog();
  const Seconds seconds(*catalog);
  Listing rows(refresh_view_columns(), seconds.digits());
  PresentNames names(catalog);
  for (const bool no_data : {false, true}) {
    const refresh::HistoryFilter filter{
        state.services.store.now() - kHistoryKept, Instant::max(), no_data ? kMostWithoutData : kMostWithWork,
        [no_data](const RefreshRecord& record) { return (record.action == RefreshAction::NoData) == no_data; }};
    for (const RefreshRecord& record : refreshes_for(state, filter)) {
      Cells cells = name_cells(names.of(record));
      cells.emplace_back("ID", raw(record.table));
      const auto* table = catalog->get_even_if_dropped<catalog::Relation>(record.table);
      if (const auto* schema =
              table != nullptr ? catalog->get_even_if_dropped<catalog::Schema>(table->parent) : nullptr)
        cells.insert(cells.end(), {{"SCHEMA_ID", raw(schema->id)}, {"DATABASE_ID", raw(schema->parent)}});
      rows.add(record_cells(record, seconds), cells);
    }
  }
  return rows.take();
}

bind::TableFunction refresh_history_function(const SessionState& state) {
  bind::TableFunction function{{{"DATA_TIMESTAMP_START", Type::timestamp_ltz()},
                                {"DATA_TIMESTAMP_END", Type::timestamp_ltz()},
                                {"RESULT_LIMIT", Type::number()},
                                {"NAME", Type::varchar()},
                                {"NAME_PREFIX", Type::varchar()},
                                {"ERROR_ONLY", Type::boolean()}},
                               [&state](const Row& args) { return refresh_history(state, args); }};
  if (shows_extensions(state)) function.parameters.push_back({"INCLUDE_NO_DATA", Type::boolean()});
  return function;
}

std::optional<std::string> state_code(const RefreshRecord& record) {
  if (is_unfinished(record.state)) return std::nullopt;
  if (record.state == RefreshState::Succeeded) return "SUCCESS";
  if (record.state == RefreshState::UpstreamFailed) return "UPSTREAM_FAILURE";
  if (record.state == RefreshState::Skipped) return "NOT_EFFECTIVE_TICK_TO_REFRESH";
  return ErrorCode{record.error_number}.text();
}

}  // namespace firn::introspection
