#include "introspection/alert_history.h"

#include <algorithm>
#include <array>

#include "access/checks.h"
#include "introspection/monitoring.h"
#include "sql/parser.h"
#include "tasks/notifier.h"

namespace firn::introspection {

using namespace execution;

namespace {

using tasks::AlertRun;

/// The function's and the view's columns for the error have different names, so this gives both.
Cells alert_run_cells(const bind::Names& names, const AlertRun& run) {
  constexpr std::array kStates{"SCHEDULED",       "EXECUTING",        "FAILED",        "CANCELLED",
                               "CONDITION_FALSE", "CONDITION_FAILED", "ACTION_FAILED", "TRIGGERED"};
  constexpr std::array kCauses{"SCHEDULE", "TRIGGER", "EXECUTE ALERT"};
  const auto* alert = names.catalog().get_even_if_dropped<catalog::Alert>(run.alert);
  const auto code = [&] {
    return run.error_number != 0 ? std::optional<std::int64_t>(run.error_number) : std::nullopt;
  };
  const auto message = unless_empty(message_of_run(names.access(), alert, run.error_number, run.message));
  return {{"CONDITION", run.condition},
          {"CONDITION_QUERY_ID", unless_empty(run.state != AlertRun::State::Failed ? run.query_id : "")},
          {"ACTION", run.action},
          {"ACTION_QUERY_ID", unless_empty(run.action_query_id)},
          {"STATE", kStates.at(static_cast<std::size_t>(run.state))},
          {"SQL_ERROR_CODE", code()},
          {"ERROR_CODE", code()},
          {"SQL_ERROR_MESSAGE", message},
          {"ERROR_MESSAGE", message},
          {"SCHEDULED_TIME", run.scheduled},
          {"COMPLETED_TIME", run.end},
          {"SCHEDULED_FROM", kCauses.at(static_cast<std::size_t>(run.cause))},
          {"RUNBOOK", unless_empty(run.runbook)},
          {"WAS_AUTO_SUSPENDED", Flag{run.suspends}},
          {"CONFIG", unless_empty(run.config)}};
}

/// Keeps the latest items, newest first.
template <class Item>
void keep_latest(std::vector<Item>& items, Instant Item::* time, const Value& limit) {
  std::ranges::stable_sort(items, {}, time);
  std::ranges::reverse(items);
  items.resize(std::min(items.size(), limit_argument(limit)));
}

bind::Table alert_history(const SessionState& state, const Row& args) {
  const Instant from = instant_argument(args[0]).value_or(state.services.store.now() - kHistoryKept);
  const Instant to = instant_argument(args[1]).value_or(Instant::max());
  const auto named = name_argument(state, args[3]);
  const auto shown = access::may_monitor(state);
  std::vector<AlertRun> runs = state.services.tasks.alert_runs();
  std::erase_if(runs, [&](const AlertRun& run) {
    return run.scheduled < from || run.scheduled > to || !named(run.name) || !shown(run.alert);
  });
  keep_latest(runs, &AlertRun::scheduled, args[2]);
  const catalog::CatalogRef catalog = state.services.store.catalog();
  const bind::Names names = state.names(*catalog, "SELECT");
  Listing rows(
      "NAME DATABASE_NAME SCHEMA_NAME CONDITION CONDITION_QUERY_ID ACTION ACTION_QUERY_ID STATE "
      "SQL_ERROR_CODE:number SQL_ERROR_MESSAGE SCHEDULED_TIME:time COMPLETED_TIME:time SCHEDULED_FROM "
      "RUNBOOK WAS_AUTO_SUSPENDED:boolean CONFIG");
  for (const AlertRun& run : runs) rows.add(name_cells(run.name), alert_run_cells(names, run));
  return rows.take();
}

bind::Table notification_history(const SessionState& state, const Row& args) {
  constexpr std::array kStatuses{"QUEUED", "SUCCESS", "RETRIABLE_FAILURE", "FAILURE"};
  const Instant to = instant_argument(args[1]).value_or(state.services.store.now());
  const Instant from = instant_argument(args[0]).value_or(to - std::chrono::days(1));
  const std::string typed = is_null(args[2]) ? "" : std::get<std::string>(args[2]);
  const std::string wanted = typed.empty() ? "" : sql::parse_name(typed).last();
  const catalog::CatalogRef catalog = state.services.store.catalog();
  const catalog::Access access = state.names(*catalog, "SELECT").access();
  std::vector<tasks::Notification> attempts = state.services.tasks.notifier().history();
  std::erase_if(attempts, [&](const tasks::Notification& each) {
    const auto* integration = catalog->find<catalog::Integration>({}, each.integration);
    const bool shown = access.has_role(catalog::kAccountAdmin) ||
                       (integration != nullptr && access.allows(*integration, catalog::kUsage));
    return !shown || each.created < from || each.created > to || (!wanted.empty() && each.integration != wanted);
  });
  keep_latest(attempts, &tasks::Notification::created, args[3]);
  Listing rows(
      "CREATED:time PROCESSED:time MESSAGE_SOURCE INTEGRATION_NAME STATUS ERROR_MESSAGE ID ATTEMPT:number "
      "MESSAGE_SOURCE_INFO:object");
  for (const tasks::Notification& each : attempts) {
    rows.add({{"CREATED", each.created},
              {"PROCESSED", each.processed},
              {"MESSAGE_SOURCE", each.source},
              {"INTEGRATION_NAME", each.integration},
              {"STATUS", kStatuses.at(static_cast<std::size_t>(each.status))},
              {"ERROR_MESSAGE", unless_empty(each.error)},
              {"ID", each.id},
              {"ATTEMPT", each.attempt},
              {"MESSAGE_SOURCE_INFO", each.source_info}});
  }
  return rows.take();
}

}  // namespace

void list_alert_runs(const Subject& subject, Listing& rows) {
  const bind::Names reader = subject.state.names(subject.catalog(), "SELECT");
  for (const AlertRun& run : subject.state.services.tasks.alert_runs()) {
    if (!run.end) continue;
    Cells cells = name_cells(run.name);
    if (const auto* alert = subject.catalog().get_even_if_dropped<catalog::Alert>(run.alert)) {
      const Containers in(subject.catalog(), *alert);
      cells.insert(cells.end(), {{"SCHEMA_ID", id_if_any(in.schema)}, {"DATABASE_ID", id_if_any(in.database)}});
    }
    rows.add(alert_run_cells(reader, run), cells);
  }
}

bind::TableFunction alert_history_function(const SessionState& state) {
  return {{{"SCHEDULED_TIME_RANGE_START", Type::timestamp_ltz()},
           {"SCHEDULED_TIME_RANGE_END", Type::timestamp_ltz()},
           {"RESULT_LIMIT", Type::number()},
           {"ALERT_NAME", Type::varchar()}},
          [&state](const Row& args) { return alert_history(state, args); }};
}

bind::TableFunction notification_history_function(const SessionState& state) {
  return {{{"START_TIME", Type::timestamp_ltz()},
           {"END_TIME", Type::timestamp_ltz()},
           {"INTEGRATION_NAME", Type::varchar()},
           {"RESULT_LIMIT", Type::number()}},
          [&state](const Row& args) { return notification_history(state, args); }};
}

}  // namespace firn::introspection
