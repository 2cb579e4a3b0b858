#include "objects/kinds/task.h"

#include <fmt/core.h>

#include "base/join.h"
#include "base/words.h"
#include "execution/options.h"
#include "execution/transactions.h"
#include "objects/clone.h"
#include "objects/descriptor.h"
#include "objects/grants/authorize.h"
#include "objects/kinds/integration.h"
#include "objects/lifecycle.h"
#include "objects/listings/ddl_text.h"
#include "objects/listings/describe.h"
#include "objects/listings/show.h"
#include "objects/literal_keys.h"
#include "refresh/graph_keeper.h"
#include "sql/lexer.h"
#include "sql/parser.h"
#include "tasks/graph.h"
#include "tasks/job_notices.h"
#include "tasks/schedule.h"
#include "types/json.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::Task;

using Action = sql::Alter::Action;

constexpr int kLongestRun = 604'800'000;

/// These properties size a cloud service or allow what Firn never does, so they are accepted and have no effect.
constexpr std::string_view kIgnoredProperties =
    "USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE SERVERLESS_TASK_MIN_STATEMENT_SIZE SERVERLESS_TASK_MAX_STATEMENT_SIZE "
    "TARGET_COMPLETION_INTERVAL ALLOW_OVERLAPPING_EXECUTION";

/// Returns a task's CONFIG with the members that EXECUTE TASK gives in place of its own.
std::string merged_config(const std::string& own, const std::string& given) {
  json::Members members = json::members(given);
  for (auto& [key, value] : json::members(own.empty() ? "{}" : own)) {
    const auto found = std::ranges::find(members, key, &json::Members::value_type::first);
    if (found == members.end()) {
      members.emplace_back(key, value);
    } else if (json::kind_of(value) == json::Kind::Object && json::kind_of(found->second) == json::Kind::Object) {
      found->second = merged_config(value, found->second);
    }
  }
  return json::object(std::move(members));
}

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
  } else if (option.name == "CONFIG") {
    task.config = option.value ? checked_config(option) : "";
  } else if (option.name == "ERROR_INTEGRATION") {
    task.error_integration = notification_integration(names, option);
  } else if (option.name == "SUCCESS_INTEGRATION") {
    task.success_integration = notification_integration(names, option);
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
  refuse_literal_keys(clauses.condition);
  refuse_literal_keys(clauses.statement);
  task.condition = clauses.condition.value_or(task.condition);
  task.statement = clauses.statement.value_or(task.statement);
}

void check_strict(const catalog::Catalog& catalog, const Task& task) {
  constexpr std::chrono::seconds kLeastInterval{10};
  const auto interval = task.schedule.empty() ? std::nullopt : tasks::TaskSchedule(task.schedule).interval();
  if (std::min<Duration>(interval.value_or(kLeastInterval), std::chrono::seconds(task.trigger_interval_seconds)) <
      kLeastInterval) {
    throw compilation_error(errc::kInvalidValue, "A task cannot run more often than every 10 seconds.");
  }
  for (const Task* root : tasks::roots_of(catalog, task)) {
    if (!root->started) continue;
    throw Error(errc::kRootNotSuspended,
                fmt::format("Unable to update graph with root task {} since that root task is not suspended.",
                            catalog.qualified_name(*root)));
  }
}

void check_task(const catalog::Catalog& catalog, const Task& task) {
  const auto refuse = [](std::string_view reason) { return compilation_error(errc::kInvalidGraph, reason); };
  if (!task.schedule.empty()) std::ignore = tasks::TaskSchedule(task.schedule);
  if (!task.schedule.empty() && !tasks::is_root(task))
    throw refuse("A task cannot have both a schedule and a predecessor.");
  if (!task.config.empty() && !tasks::is_root(task)) throw refuse("Only a root task can have a CONFIG.");
  if (!tasks::is_root(task) && !(task.error_integration + task.success_integration).empty())
    throw refuse("Only a root task can have an ERROR_INTEGRATION or a SUCCESS_INTEGRATION, which covers its graph.");
  std::ignore = tasks::roots_of(catalog, task);
  for (const Task* earlier : tasks::predecessors(catalog, task)) {
    if (earlier->parent != task.parent) throw refuse("The tasks of one graph must be in one schema.");
    if (earlier->finalizes != ObjectId{}) throw refuse("No task can come after a finalizer.");
  }
  const auto* root = catalog.get<Task>(task.finalizes);
  if (root != nullptr && (!task.after.empty() || !tasks::is_root(*root) || root->id == task.id)) {
    throw refuse("FINALIZE must name a root task, and excludes AFTER.");
  }
}

void set_started(const catalog::Catalog& catalog, Task& task, bool started, Instant now) {
  if (task.started == started) return;
  if (started) require_execution(catalog, task);
  if (started && task.schedule.empty() && task.condition.empty() && task.finalizes == ObjectId{} &&
      tasks::predecessors(catalog, task).empty()) {
    throw Error(
        errc::kNothingStartsIt,
        fmt::format("Task {} should have a SCHEDULE, AFTER, FINALIZE or WHEN clause to be resumed.", task.name));
  }
  std::erase_if(task.after, [&](ObjectId id) { return catalog.get<Task>(id) == nullptr; });
  task.started = started;
  task.suspended_by_errors = false;
  (started ? task.resumed_on : task.suspended_on) = now;
}

Result create_task(const StatementContext& ctx, const sql::Create& create) {
  const catalog::CatalogRef before = ctx.store().catalog();
  const bind::Names names = ctx.state.names(*before, "CREATE TASK");
  Task task{new_object_for(ctx, *before, create)};
  const Task* old = create.or_alter ? names.find<Task>(create.name) : nullptr;
  if (old != nullptr) {
    static_cast<catalog::Object&>(task) = *old;
    task.comment.clear();
    task.started = old->started;
    task.suspended_by_errors = old->suspended_by_errors;
    task.resumed_on = old->resumed_on;
    task.suspended_on = old->suspended_on;
  }
  for (const sql::Option& option : create.options) apply_option(task, option, names);
  apply_clauses(task, std::get<sql::TaskClauses>(create.definition), true, names);
  check_task(*before, task);
  if (ctx.strict()) check_strict(*before, task);
  Result result = add_object(ctx, create, task);
  if (old != nullptr) return status();
  return result;
}

Result alter_task(const StatementContext& ctx, const sql::Alter& alter) {
  return alter_object<Task>(ctx, alter, [&](Task& task, const bind::Names& names) {
    // Suspending a task that has failed says that someone has seen it, even if it is suspended already.
    if (alter.action == Action::Suspend && (task.suspended_by_errors || ctx.state.services.tasks.failures_of(task.id)))
      task.started = true;
    if (alter.action == Action::Suspend || alter.action == Action::Resume) {
      return set_started(names.catalog(), task, alter.action == Action::Resume, ctx.store().now());
    }
    for (const sql::Option& option : alter.options) apply_option(task, option, names);
    apply_clauses(task, alter.task, alter.action != Action::Remove, names);
    check_task(names.catalog(), task);
    if (ctx.strict()) check_strict(names.catalog(), task);
    if (!alter.task.after.empty() && task.after.empty()) set_started(names.catalog(), task, false, ctx.store().now());
  });
}

/// A task that joins a graph runs whenever the graph does, so the roles must own the tasks that it follows.
void require_earlier_tasks(const bind::Names& names, const sql::Options& options, const std::vector<sql::Name>& after) {
  if (const sql::Option* root = find_option(options, "FINALIZE"); root != nullptr && root->value)
    names.access().require(names.object<Task>(sql::parse_name(*root->value)), catalog::kOwnership);
  for (const sql::Name& name : after) names.access().require(names.object<Task>(name), catalog::kOwnership);
}

void authorize_new_task(const StatementContext& /*ctx*/, const bind::Names& names, const sql::Create& create) {
  if (const auto* clauses = create.as<sql::TaskClauses>()) require_earlier_tasks(names, create.options, clauses->after);
}

void authorize_task_change(const StatementContext& /*ctx*/, const bind::Names& names, const catalog::Object& object,
                           const sql::Alter& alter) {
  require_to_alter(names, object, alter, suspends_or_resumes(alter) ? "OPERATE" : catalog::kOwnership);
  require_earlier_tasks(names, alter.options, alter.task.after);
}

void clone_task(Clone& clone, catalog::AnyObject& copy, const catalog::AnyObject& source) {
  auto& task = std::get<Task>(copy);
  clone.refuse_options(base_of(source));
  for (ObjectId& earlier : task.after) earlier = clone.copy_of(earlier);
  task.finalizes = clone.copy_of(task.finalizes);
  task.started = task.suspended_by_errors = false;
  task.resumed_on = task.suspended_on = std::nullopt;
}

std::string predecessor_names(const catalog::Catalog& catalog, const Task& task) {
  std::vector<std::string> names;
  for (const Task* earlier : tasks::predecessors(catalog, task))
    names.push_back(json::string(catalog.qualified_name(*earlier)));
  return json::array(names);
}

bind::Table list_tasks(const bind::Names& names, ObjectId within) {
  Listing rows(
      "created_on:time name id database_name schema_name owner comment warehouse schedule predecessors:array state "
      "definition condition allow_overlapping_execution error_integration last_committed_on:time "
      "last_suspended_on:time "
      "owner_role_type config task_relations last_suspended_reason success_integration");
  for (const Task* task : objects_within<Task>(names, within))
    rows.add(object_cells(names.catalog(), *task), task_cells(names.catalog(), *task));
  return rows.take();
}

bind::Table show_tasks(const ShowRequest& request) { return list_tasks(request.names, request.scope()); }

bind::Table describe_task(const DescribeRequest& request) {
  return list_tasks(request.names, request.names.object<Task>(request.name).id);
}

std::string task_ddl(const DdlStyle& style, const catalog::AnyObject& object) {
  const auto& task = std::get<catalog::Task>(object);
  const auto name_of_task = [&](const catalog::Task* other) { return style.names.catalog().qualified_name(*other); };
  std::string options = clause("\n\twarehouse=", task.warehouse.empty() ? "" : catalog::display_name(task.warehouse));
  options += literal_clause("\n\tschedule=", task.schedule) + literal_clause("\n\tCOMMENT=", task.comment);
  options += literal_clause("\n\tconfig=", task.config);
  if (!task.error_integration.empty())
    options += "\n\terror_integration=" + catalog::display_name(task.error_integration);
  if (!task.success_integration.empty())
    options += "\n\tsuccess_integration=" + catalog::display_name(task.success_integration);
  for (const auto& [parameter, value] : task.parameters)
    options += fmt::format("\n\t{}={}", parameter, string_literal(value));
  using Setting = std::pair<const char*, int catalog::Task::*>;
  for (const auto& [setting, member] :
       {Setting{"USER_TASK_TIMEOUT_MS", &catalog::Task::timeout_ms},
        Setting{"SUSPEND_TASK_AFTER_NUM_FAILURES", &catalog::Task::failures_to_suspend},
        Setting{"TASK_AUTO_RETRY_ATTEMPTS", &catalog::Task::retries},
        Setting{"USER_TASK_MINIMUM_TRIGGER_INTERVAL_IN_SECONDS", &catalog::Task::trigger_interval_seconds}}) {
    if (task.*member != catalog::Task{}.*member) options += fmt::format("\n\t{}={}", setting, task.*member);
  }
  if (const auto* root = style.names.catalog().get<catalog::Task>(task.finalizes))
    options += "\n\tfinalize=" + name_of_task(root);
  options += clause("\n\tafter ", join_text(tasks::predecessors(style.names.catalog(), task), ", ", name_of_task));
  return fmt::format("create or replace task {}{}{}\n\tas {};", style.name(task), options,
                     clause("\n\twhen ", task.condition), task.statement);
}

}  // namespace

constexpr Descriptor kTaskDescriptor{
    .privileges = Privileges{"OPERATE,MONITOR", "APPLYBUDGET"},
    .runs_as_owner = true,
    .find = find_object<catalog::Task>,
    .authorize_create = authorize_new_task,
    .create = create_task,
    .authorize_alter = authorize_task_change,
    .alter = alter_task,
    .drop = drop_object,
    .privilege_to_clone = catalog::kOwnership,
    .may_copy = may_copy_with_usage,
    .clone = clone_task,
    .show = show_tasks,
    .describe = describe_task,
    .ddl_text = task_ddl,
};

std::string checked_config(const sql::Option& option) {
  const std::optional<std::string> config = json::parse(option.value.value());
  if (!config || json::kind_of(*config) != json::Kind::Object) throw invalid_value(option, "a JSON object");
  return *config;
}

void require_owner_to_execute(const catalog::Catalog& catalog, const catalog::Object& job, sql::ObjectKind kind,
                              const std::string& warehouse) {
  const catalog::Access access(catalog, {job.owner});
  const auto require = [&](std::string_view verb) {
    const std::string privilege = fmt::format("{} {}", verb, sql::keyword_of(kind));
    if (access.allows(account_of(catalog), privilege)) return;
    throw catalog::not_authorized(
        fmt::format("Cannot execute {} {}: {} ON ACCOUNT must be granted to its owner, the role {}.",
                    ascii_lower(sql::keyword_of(kind)), job.name, privilege, job.owner));
  };
  require("EXECUTE");
  if (warehouse.empty()) require("EXECUTE MANAGED");
  if (const auto* named = catalog.find_warehouse(warehouse)) access.require(*named, catalog::kUsage);
}

void require_execution(const catalog::Catalog& catalog, const Task& task) {
  require_owner_to_execute(catalog, task, sql::ObjectKind::Task, task.warehouse);
}

void authorize(const StatementContext& ctx, const catalog::Catalog& catalog, const sql::ExecuteTask& statement) {
  const bind::Names names = ctx.state.names(catalog, "EXECUTE TASK");
  // A CONFIG can steer what the task does with its owner's rights.
  names.access().require(names.object<Task>(statement.name), statement.config ? catalog::kOwnership : "OPERATE");
}

Result execute(const StatementContext& ctx, const sql::ExecuteTask& statement) {
  commit_open(ctx.state);
  const catalog::CatalogRef catalog = ctx.store().catalog();
  const Task& task = ctx.state.names(*catalog, "EXECUTE TASK").object<Task>(statement.name);
  if (!tasks::predecessors(*catalog, task).empty() || task.finalizes != ObjectId{}) {
    throw Error(
        errc::kInvalidGraph,
        fmt::format("EXECUTE TASK cannot be called on {}, which is not a root task. Call it on the root.", task.name));
  }
  require_execution(*catalog, task);
  const std::string config =
      statement.config
          ? merged_config(task.config, checked_config({"CONFIG", statement.config, true, statement.name.location}))
          : "";
  ctx.state.services.tasks.execute(task.id, config, ctx.watch);
  return status(fmt::format("Task {} is scheduled to run immediately.", task.name));
}

void resume_task_graph(const SessionState& state, const sql::Name& name) {
  storage::Store& store = state.services.store;
  refresh::edit_catalog(store, [&](catalog::Catalog& catalog) {
    const catalog::Catalog before = catalog;
    const bind::Names names = state.names(before, "SELECT");
    for (const Task* each : tasks::with_followers(before, names.object<Task>(name))) {
      names.access().require(*each, "OPERATE");
      Task task = *each;
      // A root without a schedule or condition stays suspended, since only EXECUTE TASK can start it.
      if (tasks::is_root(task) && task.schedule.empty() && task.condition.empty()) continue;
      set_started(before, task, true, store.now());
      catalog.put(std::move(task));
    }
  });
}

Cells task_cells(const catalog::Catalog& catalog, const Task& task) {
  const std::string earlier = predecessor_names(catalog, task);
  json::Members relations{{"Predecessors", earlier}};
  if (const auto* root = catalog.get<Task>(task.finalizes))
    relations.emplace_back("FinalizedRootTask", json::string(catalog.qualified_name(*root)));
  const char* reason = task.suspended_by_errors ? "SUSPENDED_DUE_TO_ERRORS" : "USER_SUSPENDED";
  return {{"id", tasks::task_id(task.id)},
          {"warehouse", unless_empty(task.warehouse)},
          {"schedule", unless_empty(task.schedule)},
          {"predecessors", earlier},
          {"state", task.started ? "started" : "suspended"},
          {"definition", task.statement},
          {"config", unless_empty(task.config)},
          {"condition", unless_empty(task.condition)},
          {"allow_overlapping_execution", "false"},
          {"error_integration", task.error_integration.empty() ? "null" : task.error_integration},
          {"success_integration", task.success_integration.empty() ? "null" : task.success_integration},
          {"last_committed_on", task.resumed_on},
          {"last_suspended_on", task.suspended_on},
          {"task_relations", json::object(std::move(relations))},
          {"last_suspended_reason", unless_empty(task.suspended_on ? reason : "")}};
}

}  // namespace firn::objects
