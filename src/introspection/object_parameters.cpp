#include "introspection/object_parameters.h"

#include <algorithm>

#include "base/overloaded.h"
#include "execution/account_parameters.h"
#include "objects/descriptor.h"
#include "sql/lexer.h"

namespace firn::introspection {

using namespace execution;

namespace {

/// Returns the session parameters as a user or a task has them.
Listing session_parameters_of(const StatementContext& ctx, const ParameterValues& own, const char* level) {
  Parameters parameters;
  parameters.inherit(ctx.state.services.account_parameters.parameters());
  for (const auto& [name, value] : own) parameters.apply({name, value, true});
  return Listing(parameters.listing(false, level));
}

void add_parameter(Listing& rows, std::string_view name, int value, int usual, std::string_view level,
                   std::string_view description) {
  rows.add({{"key", name},
            {"value", std::to_string(value)},
            {"default", std::to_string(usual)},
            {"level", level},
            {"description", description},
            {"type", "NUMBER"}});
}

/// Adds a parameter that the object does not inherit, and that counts as set if it differs from its default.
template <class Kind>
void add_own_parameter(Listing& rows, const Kind& object, int Kind::* member, std::string_view name,
                       std::string_view description) {
  const int usual = Kind().*member;
  add_parameter(rows, name, object.*member, usual, object.*member == usual ? "" : sql::keyword_of(Kind::kKind),
                description);
}

/// Returns the object and its containers, innermost first, each with the level that it stands for.
std::vector<std::pair<const catalog::AnyObject*, std::string_view>> levels_of(const catalog::Catalog& catalog,
                                                                              ObjectId id) {
  std::vector<std::pair<const catalog::AnyObject*, std::string_view>> levels;
  for (auto found = catalog.objects().find(id); found != catalog.objects().end();
       found = catalog.objects().find(base_of(*found->second).parent)) {
    const catalog::AnyObject& object = *found->second;
    levels.emplace_back(&object, std::holds_alternative<catalog::Relation>(object) ? "TABLE" : keyword_of(object));
  }
  return levels;
}

template <class Kind>
concept KeepsHistory = requires { &Kind::sets_retention; };

template <KeepsHistory Kind>
void add_retention(Listing& rows, const catalog::Catalog& catalog, const Kind& object) {
  std::string_view retention;
  std::string_view extension;
  for (const auto& [holder, name] : levels_of(catalog, object.id)) {
    const std::string_view level = name;
    std::visit(Overloaded{[&](const KeepsHistory auto& each) {
                            if (each.sets_retention && retention.empty()) retention = level;
                            if (each.sets_extension && extension.empty()) extension = level;
                          },
                          [](const auto& /*other*/) {}},
               *holder);
  }
  add_parameter(rows, "DATA_RETENTION_TIME_IN_DAYS", object.retention_days, 1, retention,
                "Days for which Time Travel is kept.");
  add_parameter(rows, "MAX_DATA_EXTENSION_TIME_IN_DAYS", object.max_extension_days, catalog::kDefaultExtensionDays,
                extension, "Days for which changes are kept for a stream or a dynamic table.");
}

void add_telemetry(Listing& rows, const objects::ShowRequest& request, ObjectId object) {
  const ParameterValues of_account = request.ctx.state.services.account_parameters.parameters();
  for (const std::string name : {"LOG_EVENT_LEVEL", "LOG_LEVEL", "METRIC_LEVEL", "TRACE_LEVEL"}) {
    const std::string usual = Parameters().text(name);
    std::string value = of_account.contains(name) ? of_account.at(name) : usual;
    std::string_view level = of_account.contains(name) ? "ACCOUNT" : "";
    for (const auto& [holder, its_level] : levels_of(request.names.catalog(), object)) {
      if (!base_of(*holder).telemetry.contains(name)) continue;
      value = base_of(*holder).telemetry.at(name);
      level = its_level;
      break;
    }
    rows.add({{"key", name},
              {"value", value},
              {"default", usual},
              {"level", level},
              {"description", "Has no effect."},
              {"type", "STRING"}});
  }
}

Listing parameters_of_task(const objects::ShowRequest& request, const catalog::Task& task) {
  using catalog::Task;
  request.names.access().require(task, "MONITOR");
  Listing rows = session_parameters_of(request.ctx, task.parameters, "TASK");
  add_own_parameter(rows, task, &Task::failures_to_suspend, "SUSPEND_TASK_AFTER_NUM_FAILURES",
                    "Failures in a row that suspend the task.");
  add_own_parameter(rows, task, &Task::retries, "TASK_AUTO_RETRY_ATTEMPTS", "How often a failed graph is run again.");
  add_own_parameter(rows, task, &Task::trigger_interval_seconds, "USER_TASK_MINIMUM_TRIGGER_INTERVAL_IN_SECONDS",
                    "Seconds between triggered runs.");
  add_own_parameter(rows, task, &Task::timeout_ms, "USER_TASK_TIMEOUT_MS",
                    "Milliseconds after which a run is cancelled.");
  return rows;
}

Listing parameters_of(const objects::ShowRequest& request, const catalog::AnyObject& object) {
  using catalog::Warehouse;
  if (const auto* task = std::get_if<catalog::Task>(&object)) return parameters_of_task(request, *task);
  if (const auto* user = std::get_if<catalog::User>(&object)) {
    if (user->name != request.ctx.state.user_name()) request.names.access().require(*user, "MONITOR");
    return session_parameters_of(request.ctx, user->parameters, "USER");
  }
  Listing rows("key value default level description type");
  std::visit(Overloaded{[&](const Warehouse& warehouse) {
                          add_own_parameter(rows, warehouse, &Warehouse::max_concurrency, "MAX_CONCURRENCY_LEVEL",
                                            "How many refreshes run at once.");
                          add_own_parameter(rows, warehouse, &Warehouse::statement_timeout_seconds,
                                            "STATEMENT_TIMEOUT_IN_SECONDS",
                                            "Seconds after which a statement is cancelled; 0 is never.");
                        },
                        [&](const KeepsHistory auto& holder) {
                          add_retention(rows, request.names.catalog(), holder);
                          add_telemetry(rows, request, holder.id);
                        },
                        [&](const auto& /*other*/) {
                          throw sql::unsupported(fmt::format("SHOW PARAMETERS IN {}", keyword_of(object)));
                        }},
             object);
  return rows;
}

}  // namespace

bind::Table list_object_parameters(const objects::ShowRequest& request) {
  const auto& [ctx, names, show] = request;
  const sql::ObjectKind kind = show.holder.value();
  sql::Name name = show.scope_name;
  if (name.parts.empty() && !sql::is_container(kind))
    name.parts = {kind == sql::ObjectKind::User ? ctx.state.user_name() : ctx.state.context.warehouse};
  const ObjectId id =
      kind == sql::ObjectKind::Table ? names.relation(name, "Table").id : objects::object_of_kind(names, name, kind).id;
  bind::Table table = parameters_of(request, *names.catalog().objects().at(id)).take();
  std::ranges::sort(table.rows, {}, [](const Row& row) { return std::get<std::string>(row.front()); });
  return table;
}

}  // namespace firn::introspection
