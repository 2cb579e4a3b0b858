#include "introspection/task_history.h"

#include <fmt/core.h>

#include "access/checks.h"
#include "base/strings.h"
#include "introspection/monitoring.h"
#include "objects/kinds/task.h"
#include "objects/listings/show.h"
#include "sql/parser.h"
#include "tasks/graph.h"
#include "tasks/job_notices.h"

namespace firn::introspection {

using namespace execution;

namespace {

using catalog::Task;
using tasks::TaskRun;

const char* name_of(tasks::Cause cause) {
  constexpr std::array kNames{"SCHEDULE", "TRIGGER", "EXECUTE_TASK", "AUTOMATIC_RETRY"};
  return kNames.at(static_cast<std::size_t>(cause));
}

Cells run_cells(const TaskRun& run) {
  const std::int64_t run_id =
      std::chrono::duration_cast<std::chrono::milliseconds>(run.graph_time.time_since_epoch()).count();
  return {{"QUERY_ID", unless_empty(run.start ? run.query_id : "")},
          {"QUERY_TEXT", run.statement},
          {"CONDITION_TEXT", unless_empty(run.condition)},
          {"STATE", refresh::name_of(run.state)},
          {"ERROR_CODE", unless_empty(run.error_number != 0 ? ErrorCode{run.error_number}.text() : "")},
          {"ERROR_MESSAGE", unless_empty(run.message)},
          {"SCHEDULED_TIME", run.scheduled},
          {"QUERY_START_TIME", run.start},
          {"COMPLETED_TIME", run.end},
          {"ROOT_TASK_ID", tasks::task_id(run.root)},
          {"RUN_ID", run_id},
          {"SCHEDULED_FROM", name_of(run.cause)},
          {"ATTEMPT_NUMBER", run.attempt},
          {"RETURN_VALUE", run.return_value},
          {"CONFIG", unless_empty(run.config)},
          {"GRAPH_RUN_GROUP_ID", tasks::graph_run_id(run)}};
}

void withhold_messages(const SessionState& state, std::vector<TaskRun>& runs) {
  const catalog::CatalogRef catalog = state.services.store.catalog();
  const bind::Names names = state.names(*catalog, "SELECT");
  for (TaskRun& run : runs) {
    const auto* task = catalog->get_even_if_dropped<catalog::Task>(run.task);
    run.message = message_of_run(names.access(), task, run.error_number, run.message);
  }
}

/// Whether a database's or schema's name is the one that an argument gives, if it gives any.
bool is_wanted(const std::string& name, const Value& argument) {
  return is_null(argument) || sql::parse_name(std::get<std::string>(argument)).last() == name;
}

bind::Table task_history(const SessionState& state, const Row& args) {
  if (is_null(args[6]) && !is_null(args[7]))
    throw compilation_error(errc::kInvalidValue, "SCHEMA_NAME needs DATABASE_NAME.");
  const Instant from = instant_argument(args[0]).value_or(state.services.store.now() - kHistoryKept);
  const Instant to = instant_argument(args[1]).value_or(Instant::max());
  const auto named = name_argument(state, args[3]);
  const auto shown = access::may_monitor(state);
  const bool errors_only = args[4] == Value(true);
  std::vector<TaskRun> runs = state.services.tasks.runs();
  std::erase_if(runs, [&](const TaskRun& run) {
    const bool failed = run.state == refresh::RefreshState::Failed || run.state == refresh::RefreshState::Cancelled;
    return run.scheduled < from || run.scheduled > to || !named(run.name) || !shown(run.task) ||
           !is_wanted(run.name.database, args[6]) || !is_wanted(run.name.schema, args[7]) || (errors_only && !failed) ||
           (!is_null(args[5]) && args[5] != Value(tasks::task_id(run.root)));
  });
  std::ranges::stable_sort(runs, {}, &TaskRun::scheduled);
  std::ranges::reverse(runs);
  runs.resize(std::min(runs.size(), limit_argument(args[2])));
  withhold_messages(state, runs);
  Listing rows(
      "QUERY_ID NAME DATABASE_NAME SCHEMA_NAME QUERY_TEXT CONDITION_TEXT STATE ERROR_CODE ERROR_MESSAGE "
      "SCHEDULED_TIME:time QUERY_START_TIME:time NEXT_SCHEDULED_TIME:time COMPLETED_TIME:time ROOT_TASK_ID "
      "GRAPH_VERSION:number RUN_ID:number RETURN_VALUE SCHEDULED_FROM ATTEMPT_NUMBER:number CONFIG QUERY_HASH "
      "QUERY_HASH_VERSION:number QUERY_PARAMETERIZED_HASH QUERY_PARAMETERIZED_HASH_VERSION:number GRAPH_RUN_GROUP_ID "
      "BACKFILL_INFO:object");
  for (const TaskRun& run : runs) rows.add(name_cells(run.name), run_cells(run));
  return rows.take();
}

bind::Table task_dependents(const SessionState& state, const Row& args) {
  if (is_null(args[0])) throw compilation_error(errc::kInvalidValue, "TASK_DEPENDENTS needs TASK_NAME.");
  const catalog::CatalogRef catalog = state.services.store.catalog();
  const Task& first = state.names(*catalog, "SELECT").object<Task>(sql::parse_name(std::get<std::string>(args[0])));
  Listing rows(
      "created_on:time name database_name schema_name owner comment warehouse schedule predecessors:array state "
      "definition condition");
  const auto shown = access::may_monitor(state);
  for (const Task* task : tasks::with_followers(*catalog, first)) {
    const bool direct = task == &first || std::ranges::find(task->after, first.id) != task->after.end();
    if (shown(task->id) && (direct || args[1] != Value(false)))
      rows.add(objects::object_cells(*catalog, *task), objects::task_cells(*catalog, *task));
  }
  bind::Table table = rows.take();
  for (std::string& name : table.names) name = ascii_upper(name);
  return table;
}

}  // namespace

void list_task_runs(const Subject& subject, Listing& rows) {
  std::vector<TaskRun> runs = subject.state.services.tasks.runs();
  std::erase_if(runs, [](const TaskRun& run) { return !run.end; });
  withhold_messages(subject.state, runs);
  for (const TaskRun& run : runs) {
    Cells cells = name_cells(run.name);
    if (const auto* task = subject.catalog().get_even_if_dropped<Task>(run.task)) {
      const Containers in(subject.catalog(), *task);
      cells.insert(cells.end(),
                   {{"TASK_SCHEMA_ID", id_if_any(in.schema)}, {"TASK_DATABASE_ID", id_if_any(in.database)}});
    }
    rows.add(run_cells(run), cells);
  }
}

bind::TableFunction task_history_function(const SessionState& state) {
  return {{{"SCHEDULED_TIME_RANGE_START", Type::timestamp_ltz()},
           {"SCHEDULED_TIME_RANGE_END", Type::timestamp_ltz()},
           {"RESULT_LIMIT", Type::number()},
           {"TASK_NAME", Type::varchar()},
           {"ERROR_ONLY", Type::boolean()},
           {"ROOT_TASK_ID", Type::varchar()},
           {"DATABASE_NAME", Type::varchar()},
           {"SCHEMA_NAME", Type::varchar()}},
          [&state](const Row& args) { return task_history(state, args); }};
}

bind::TableFunction task_dependents_function(const SessionState& state) {
  return {{{"TASK_NAME", Type::varchar()}, {"RECURSIVE", Type::boolean()}},
          [&state](const Row& args) { return task_dependents(state, args); }};
}

}  // namespace firn::introspection
