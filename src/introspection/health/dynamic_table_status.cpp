#include "introspection/health/dynamic_table_status.h"

#include <algorithm>
#include <cmath>

#include "access/checks.h"
#include "base/error.h"
#include "introspection/monitoring.h"
#include "introspection/refresh_history.h"
#include "types/instant_value.h"
#include "types/json.h"
#include "types/value_text.h"

namespace firn::introspection {

using namespace execution;

namespace {

using catalog::Relation;
using catalog::SuspendReason;
using refresh::RefreshState;

std::string time_json(Instant time) {
  const std::string text = instant_text(time);
  return json::string(text.substr(0, text.rfind(' ')) + " Z");
}

std::string scheduling_state(const catalog::DynamicSettings& settings) {
  const bool active = settings.suspended == SuspendReason::None;
  json::Members members{{"state", json::string(active ? "ACTIVE" : "SUSPENDED")}};
  if (active && settings.resumed_on) members.emplace_back("resumed_on", time_json(*settings.resumed_on));
  if (!active) {
    const auto [code, message] = reason_of(settings.suspended);
    members.emplace_back("reason_code", json::string(code));
    members.emplace_back("reason_message", json::string(message));
    if (settings.suspended_on) members.emplace_back("suspended_on", time_json(*settings.suspended_on));
  }
  return json::object(std::move(members));
}

const char* lag_type(const catalog::DynamicSettings& settings) {
  return settings.target_lag ? "USER_DEFINED" : "DOWNSTREAM";
}

Error wrong_arguments(std::string_view problem) { return compilation_error(errc::kWrongArguments, problem); }

struct TableRow {
  const Relation* table;
  refresh::TableStatus status;
};

/// Returns a sort key that puts tables whose last refresh failed first.
std::ptrdiff_t urgency(const TableRow& row) {
  constexpr std::array kOrder{RefreshState::Failed, RefreshState::UpstreamFailed, RefreshState::Skipped,
                              RefreshState::Succeeded};
  if (!row.status.last_completed) return std::ssize(kOrder) + 1;
  return std::ranges::find(kOrder, row.status.last_completed->state) - kOrder.begin();
}

/// Snowflake's other recommendations are about query shapes that are slow there, and are not in Firn.
std::optional<std::string> recommendations(const Relation& table) {
  const catalog::DynamicSettings& settings = table.dynamic();
  if (settings.configured_mode != catalog::RefreshMode::Auto || settings.mode != catalog::RefreshMode::Full)
    return std::nullopt;
  const std::string found = json::object(
      {{"code", json::string("AUTO_RESOLVED_TO_FULL_REFRESH")},
       {"info", json::string(settings.mode_reason)},
       {"remedy", json::string("Change the query, or set REFRESH_MODE = FULL if each refresh may recompute it.")}});
  return json::object({{"recommendations", json::array({found})}});
}

Cells status_cells(const TableRow& row, const std::optional<refresh::LagFigures>& lag, const Seconds& seconds) {
  Cells cells{{"TARGET_LAG_SEC", seconds(row.status.target_lag)},
              {"TARGET_LAG_TYPE", lag_type(row.table->dynamic())},
              {"SCHEDULING_STATE", scheduling_state(row.table->dynamic())},
              {"LATEST_DATA_TIMESTAMP", row.status.data_timestamp},
              {"RECOMMENDATIONS", recommendations(*row.table)},
              {"EXECUTING_REFRESH_QUERY_ID", unless_empty(row.status.executing_query_id)}};
  if (lag) {
    const std::int64_t ratio = std::llround(lag->within_target_ratio * std::pow(10, Listing::kRatioDigits));
    cells.insert(cells.end(), {{"MEAN_LAG_SEC", seconds(lag->mean)},
                               {"MAXIMUM_LAG_SEC", seconds(lag->maximum)},
                               {"TIME_ABOVE_TARGET_LAG_SEC", seconds(lag->above_target)},
                               {"TIME_WITHIN_TARGET_LAG_RATIO", ratio}});
  }
  if (const auto& last = row.status.last_completed) {
    cells.insert(cells.end(), {{"LAST_COMPLETED_REFRESH_STATE", name_of(last->state)},
                               {"LAST_COMPLETED_REFRESH_STATE_CODE", state_code(*last)},
                               {"LAST_COMPLETED_REFRESH_STATE_MESSAGE", unless_empty(last->message)}});
  }
  return cells;
}

bind::Table dynamic_tables(const SessionState& state, const Row& args) {
  const bool connected = args[3] == Value(true);
  if (connected && is_null(args[0])) throw wrong_arguments("INCLUDE_CONNECTED needs NAME.");
  if (connected && !is_null(args[2])) throw wrong_arguments("INCLUDE_CONNECTED cannot be used with RESULT_LIMIT.");
  const std::size_t limit = limit_argument(args[2]);
  const refresh::DynamicTables& service = state.services.dynamic_tables;
  const catalog::CatalogRef catalog = state.services.store.catalog();
  const auto named = name_argument(state, args[0]);
  const bind::Names names = state.names(*catalog, "SELECT");
  const auto shown = access::may_monitor(state);
  std::set<ObjectId> wanted;
  for (const Relation* table : dynamic_tables_in(*catalog)) {
    if (!names.sees(*table) || !named(refresh::name_in(*catalog, *table))) continue;
    for (const ObjectId id : connected ? service.connected(table->id) : std::vector{table->id}) wanted.insert(id);
  }
  std::vector<TableRow> found;
  for (const Relation* table : dynamic_tables_in(*catalog)) {
    if (wanted.contains(table->id) && names.sees(*table)) found.push_back({table, service.status(table->id)});
  }
  std::ranges::stable_sort(found, {}, urgency);
  if (!connected && found.size() > limit) found.resize(limit);

  const Instant since = instant_argument(args[1]).value_or(state.services.store.now() - kHistoryKept);
  const Seconds seconds(*catalog);
  Listing rows(
      "NAME SCHEMA_NAME DATABASE_NAME QUALIFIED_NAME TARGET_LAG_SEC:seconds TARGET_LAG_TYPE "
      "SCHEDULING_STATE:object MEAN_LAG_SEC:seconds MAXIMUM_LAG_SEC:seconds TIME_ABOVE_TARGET_LAG_SEC:seconds "
      "TIME_WITHIN_TARGET_LAG_RATIO:ratio LATEST_DATA_TIMESTAMP:time LAST_COMPLETED_REFRESH_STATE "
      "LAST_COMPLETED_REFRESH_STATE_CODE LAST_COMPLETED_REFRESH_STATE_MESSAGE EXECUTING_REFRESH_QUERY_ID "
      "EXECUTE_AS_USER SECONDARY_ROLE_NAMES RECOMMENDATIONS:object",
      seconds.digits());
  for (TableRow& row : found) {
    if (auto& last = row.status.last_completed) withhold_messages(state, {&*last, 1});
    rows.add(name_cells(refresh::name_in(*catalog, *row.table)),
             shown(row.table->id) ? status_cells(row, service.lag(row.table->id, since), seconds) : Cells{});
  }
  return rows.take();
}

std::string inputs_json(const refresh::GraphRecord& record) {
  std::vector<std::string> inputs;
  for (const refresh::GraphInput& input : record.inputs) {
    json::Members members{{"kind", json::string(name_of(input.kind))}, {"name", json::string(input.name)}};
    if (input.behind_boundary) members.emplace_back("insideRefreshBoundary", json::boolean(true));
    if (input.through_view) members.emplace_back("throughView", json::boolean(true));
    inputs.push_back(json::object(std::move(members)));
  }
  return json::array(inputs);
}

bind::Table graph_history(const SessionState& state, const Row& args) {
  const auto as_of = instant_argument(args[0]);
  const auto start = instant_argument(args[1]);
  const auto end = instant_argument(args[2]);
  if (as_of && (start || end)) throw wrong_arguments("AS_OF cannot be used with HISTORY_START or HISTORY_END.");
  if (end && !start) throw wrong_arguments("HISTORY_END needs HISTORY_START.");
  const Instant from = as_of.value_or(start.value_or(Instant::max()));
  const Instant to = as_of.value_or(end.value_or(Instant::max()));
  const auto named = name_argument(state, args[3]);
  const auto shown = access::may_monitor(state);

  const Seconds seconds(*state.services.store.catalog());
  Listing rows(
      "NAME SCHEMA_NAME DATABASE_NAME QUALIFIED_NAME INPUTS:array TARGET_LAG_TYPE TARGET_LAG_SEC:seconds "
      "QUERY_TEXT VALID_FROM:time VALID_TO:time SCHEDULING_STATE:object ALTER_TRIGGER:array EXECUTE_AS_USER "
      "SECONDARY_ROLE_NAMES",
      seconds.digits());
  for (const refresh::GraphRecord& record : state.services.dynamic_tables.graph_history()) {
    if (record.valid_from > to || (record.valid_to && *record.valid_to <= from) || !named(record.name) ||
        !shown(record.table))
      continue;
    std::vector<std::string> triggers;
    std::ranges::transform(record.triggers, std::back_inserter(triggers), json::string);
    rows.add(name_cells(record.name), {{"INPUTS", inputs_json(record)},
                                       {"TARGET_LAG_TYPE", lag_type(record.settings)},
                                       {"TARGET_LAG_SEC", seconds(record.settings.target_lag)},
                                       {"QUERY_TEXT", record.query},
                                       {"VALID_FROM", record.valid_from},
                                       {"VALID_TO", record.valid_to},
                                       {"SCHEDULING_STATE", scheduling_state(record.settings)},
                                       {"ALTER_TRIGGER", json::array(triggers)}});
  }
  return rows.take();
}

}  // namespace

bind::TableFunction dynamic_tables_function(const SessionState& state) {
  return {{{"NAME", Type::varchar()},
           {"REFRESH_DATA_TIMESTAMP_START", Type::timestamp_ltz()},
           {"RESULT_LIMIT", Type::number()},
           {"INCLUDE_CONNECTED", Type::boolean()}},
          [&state](const Row& args) { return dynamic_tables(state, args); }};
}

bind::TableFunction graph_history_function(const SessionState& state) {
  const Type time = Type::timestamp_ltz();
  return {{{"AS_OF", time}, {"HISTORY_START", time}, {"HISTORY_END", time}, {"NAME", Type::varchar()}},
          [&state](const Row& args) { return graph_history(state, args); }};
}

std::pair<const char*, const char*> reason_of(SuspendReason reason) {
  switch (reason) {
    case SuspendReason::Errors:
      return {"SUSPENDED_DUE_TO_ERRORS", "The dynamic table was suspended due to 5 consecutive refresh errors."};
    case SuspendReason::Cloned:
      return {"CLONED_AUTO_SUSPENDED", "The dynamic table was created as a clone, and so starts suspended."};
    case SuspendReason::UpstreamCloned:
      return {"UPSTREAM_CLONED_AUTO_SUSPENDED",
              "A dynamic table that this one reads is a clone that was never resumed."};
    case SuspendReason::UpstreamUser:
      return {"UPSTREAM_USER_SUSPENDED", "A user suspended a dynamic table that this one reads."};
    case SuspendReason::UpstreamErrors:
      return {"UPSTREAM_SUSPENDED_DUE_TO_ERRORS", "A dynamic table that this one reads was suspended due to errors."};
    default:
      return {"USER_SUSPENDED", "A user suspended the dynamic table."};
  }
}

}  // namespace firn::introspection
