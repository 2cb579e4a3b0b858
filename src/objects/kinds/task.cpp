// Creating, altering and running tasks.

#include <fmt/core.h>

#include "base/words.h"
#include "execution/options.h"
#include "objects/schema_objects.h"
#include "refresh/graph_keeper.h"
#include "refresh/refresher.h"
#include "sql/lexer.h"
#include "sql/parser.h"
#include "tasks/graph.h"
#include "tasks/schedule.h"

namespace firn::session {
namespace {

using catalog::Task;
using Action = sql::Alter::Action;

constexpr int kLongestRun = 604'800'000;

/// They size a cloud service, or allow what Firn never needs to do.
constexpr std::string_view kIgnoredProperties =
    "USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE SERVERLESS_TASK_MIN_STATEMENT_SIZE SERVERLESS_TASK_MAX_STATEMENT_SIZE "
    "TARGET_COMPLETION_INTERVAL ALLOW_OVERLAPPING_EXECUTION LOG_LEVEL";

void apply_option(Task& task, const sql::Option& option, const bind::Names& names) {
  constexpr int kMostRetries = 30;
  const Task defaults;
  if (option.name == "COMMENT") {
    task.comment = option.value.value_or("");
  } else if (option.name == "WAREHOUSE") {
    task.warehouse = option.value ? names.warehouse({{name_in(option)}, option.location}).name : "";
  } else if (option.name == "SCHEDULE") {
    task.schedule = option.value.value_or("");
  } else if (option.name == "FINALIZE") {
    task.finalizes = option.value ? names.object<Task>(sql::parse_name(*option.value)).id : ObjectId{};
  } else if (option.name == "USER_TASK_TIMEOUT_MS") {
    task.timeout_ms = number_of(option, 0, kLongestRun, defaults.timeout_ms);
  } else if (option.name == "SUSPEND_TASK_AFTER_NUM_FAILURES") {
    task.failures_to_suspend = number_of(option, 0, kLongestRun, defaults.failures_to_suspend);
  } else if (option.name == "TASK_AUTO_RETRY_ATTEMPTS") {
    task.retries = number_of(option, 0, kMostRetries, defaults.retries);
  } else if (option.name == "USER_TASK_MINIMUM_TRIGGER_INTERVAL_IN_SECONDS") {
    task.trigger_interval_seconds = number_of(option, 1, kLongestRun / 1000, defaults.trigger_interval_seconds);
  } else if (is_one_of(option.name, "CONFIG ERROR_INTEGRATION SUCCESS_INTEGRATION")) {
    throw sql::unsupported(option.name, option.location);
  } else if (!is_one_of(option.name, kIgnoredProperties)) {
    Parameters().apply(option);
    task.parameters.erase(option.name);
    if (option.value) task.parameters[option.name] = *option.value;
  }
}

void apply_clauses(Task& task, const sql::TaskClauses& clauses, bool adds, const bind::Names& names) {
  for (const sql::Name& name : clauses.after) {
    const ObjectId id = names.object<Task>(name).id;
    std::erase(task.after, id);
    if (adds) task.after.push_back(id);
  }
  task.condition = clauses.condition.value_or(task.condition);
  task.statement = clauses.statement.value_or(task.statement);
}

void check_strict(const catalog::Catalog& catalog, const Task& task) {
  constexpr std::chrono::seconds kLeastInterval{10};
  const auto interval = task.schedule.empty() ? std::nullopt : refresh::TaskSchedule(task.schedule).interval();
  if (std::min<Duration>(interval.value_or(kLeastInterval), std::chrono::seconds(task.trigger_interval_seconds)) <
      kLeastInterval) {
    throw compilation_error(errc::kInvalidValue, "A task cannot run more often than every 10 seconds.");
  }
  for (const Task* root : refresh::roots_of(catalog, task)) {
    if (!root->started) continue;
    throw Error(errc::kRootNotSuspended,
                fmt::format("Unable to update graph with root task {} since that root task is not suspended.",
                            catalog.qualified_name(*root)));
  }
}

void check_task(const catalog::Catalog& catalog, const Task& task) {
  const auto refuse = [](std::string_view reason) { return compilation_error(errc::kInvalidGraph, reason); };
  if (!task.schedule.empty()) std::ignore = refresh::TaskSchedule(task.schedule);
  if (!task.schedule.empty() && !refresh::is_root(task))
    throw refuse("A task cannot have both a schedule and a predecessor.");
  std::ignore = refresh::roots_of(catalog, task);
  for (const Task* earlier : refresh::predecessors(catalog, task)) {
    if (earlier->parent != task.parent) throw refuse("The tasks of one graph must be in one schema.");
    if (earlier->finalizes != ObjectId{}) throw refuse("No task can come after a finalizer.");
  }
  const auto* root = catalog.get<Task>(task.finalizes);
  if (root != nullptr && (!task.after.empty() || !refresh::is_root(*root) || root->id == task.id)) {
    throw refuse("FINALIZE must name a root task, and excludes AFTER.");
  }
}

void require_execution(const catalog::Catalog& catalog, const Task& task) {
  const catalog::Access access(catalog, {task.owner});
  const auto require = [&](const char* privilege) {
    if (access.allows(account_of(catalog), privilege)) return;
    throw catalog::not_authorized(
        fmt::format("Cannot execute task {}: {} ON ACCOUNT must be granted to its owner, the role {}.", task.name,
                    privilege, task.owner));
  };
  require("EXECUTE TASK");
  if (task.warehouse.empty()) require("EXECUTE MANAGED TASK");
  if (const auto* warehouse = catalog.find_warehouse(task.warehouse)) access.require(*warehouse, catalog::kUsage);
}

void set_started(const catalog::Catalog& catalog, Task& task, bool started, Instant now) {
  if (task.started == started) return;
  if (started) require_execution(catalog, task);
  if (started && task.schedule.empty() && task.condition.empty() && task.finalizes == ObjectId{} &&
      refresh::predecessors(catalog, task).empty()) {
    throw Error(
        errc::kNothingStartsIt,
        fmt::format("Task {} should have a SCHEDULE, AFTER, FINALIZE or WHEN clause to be resumed.", task.name));
  }
  std::erase_if(task.after, [&](ObjectId id) { return catalog.get<Task>(id) == nullptr; });
  task.started = started;
  task.suspended_by_errors = false;
  (started ? task.resumed_on : task.suspended_on) = now;
}

std::unique_ptr<Session> session_for(Instance& instance, const Task& task) {
  const catalog::CatalogRef catalog = instance.store().catalog();
  require_execution(*catalog, task);
  const std::string warehouse = task.warehouse.empty() ? "" : catalog::display_name(task.warehouse);
  auto session = std::make_unique<Session>(instance, Context{catalog::display_name(catalog->database_of(task).name),
                                                             catalog::display_name(catalog->schema_of(task).name),
                                                             warehouse, catalog::display_name(task.owner), kTaskUser});
  session->set_parameter("STATEMENT_TIMEOUT_IN_SECONDS", std::to_string((task.timeout_ms + 999) / 1000));
  const auto patience =
      std::chrono::duration_cast<std::chrono::seconds>(refresh::longest_lock_wait(instance.store().clock()));
  session->set_parameter("LOCK_TIMEOUT", std::to_string(patience.count()));
  for (const auto& [name, value] : task.parameters) session->set_parameter(name, value);
  return session;
}

}  // namespace

Result create_task(const Run& run, const sql::Create& create) {
  const catalog::CatalogRef before = run.store().catalog();
  const bind::Names names = run.state.names(*before, "CREATE TASK");
  Task task{new_in_schema(run, *before, create)};
  const Task* old = create.or_alter ? names.find<Task>(create.name) : nullptr;
  if (old != nullptr) {
    static_cast<catalog::Object&>(task) = *old;
    task.comment.clear();
    task.started = old->started;
    task.resumed_on = old->resumed_on;
  }
  for (const sql::Option& option : create.options) apply_option(task, option, names);
  apply_clauses(task, create.task, true, names);
  check_task(*before, task);
  if (run.strict()) check_strict(*before, task);
  Result result = add_to_schema(run, create, task);
  if (old != nullptr) return status();
  return result;
}

Result alter_task(const Run& run, const sql::Alter& alter) {
  return alter_in_schema<Task>(run, alter, [&](Task& task, const bind::Names& names) {
    if (alter.action == Action::Suspend || alter.action == Action::Resume) {
      return set_started(names.catalog(), task, alter.action == Action::Resume, run.store().now());
    }
    if (alter.action == Action::Swap) throw sql::unsupported("ALTER TASK ... SWAP", alter.other.location);
    for (const sql::Option& option : alter.options) apply_option(task, option, names);
    apply_clauses(task, alter.task, alter.action != Action::Remove, names);
    check_task(names.catalog(), task);
    if (run.strict()) check_strict(names.catalog(), task);
    if (!alter.task.after.empty() && task.after.empty()) set_started(names.catalog(), task, false, run.store().now());
  });
}

Result execute(const Run& run, const sql::ExecuteTask& statement) {
  commit_open(run.state);
  const catalog::CatalogRef catalog = run.store().catalog();
  const Task& task = run.state.names(*catalog, "EXECUTE TASK").object<Task>(statement.name);
  if (!refresh::predecessors(*catalog, task).empty() || task.finalizes != ObjectId{}) {
    throw Error(
        errc::kInvalidGraph,
        fmt::format("EXECUTE TASK cannot be called on {}, which is not a root task. Call it on the root.", task.name));
  }
  require_execution(*catalog, task);
  run.dynamic_tables().tasks().execute(task.id, run.watch);
  return status(fmt::format("Task {} is scheduled to run immediately.", task.name));
}

void resume_task_graph(const State& state, const sql::Name& name) {
  storage::Store& store = state.instance.store();
  refresh::edit_catalog(store, [&](catalog::Catalog& catalog) {
    const catalog::Catalog before = catalog;
    const bind::Names names = state.names(before, "SELECT");
    for (const Task* each : refresh::with_followers(before, names.object<Task>(name))) {
      names.access().require(*each, "OPERATE");
      Task task = *each;
      // A root that nothing would start is for EXECUTE TASK.
      if (refresh::is_root(task) && task.schedule.empty() && task.condition.empty()) continue;
      set_started(before, task, true, store.now());
      catalog.put(std::move(task));
    }
  });
}

refresh::TaskActions task_actions(Instance& instance) {
  return {[&instance](const Task& task, const Watch& watch) {
            return session_for(instance, task)->test(task.condition, watch);
          },
          [&instance](const Task& task, const Watch& watch) {
            session_for(instance, task)->execute(task.statement, watch);
          }};
}

}  // namespace firn::session
