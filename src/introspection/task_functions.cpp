#include "introspection/task_functions.h"

#include <fmt/core.h>

#include "base/words.h"
#include "execution/listing.h"
#include "sql/lexer.h"
#include "storage/store.h"
#include "tasks/job_notices.h"
#include "tasks/run_context.h"
#include "types/json.h"
#include "types/value_text.h"

namespace firn::introspection {
namespace {

Value predecessor_value(const tasks::RunContext& context, const std::string& task) {
  const auto& values = context.predecessors;
  const auto found = task.empty() && values.size() == 1 ? values.begin() : values.find(task);
  if (found != values.end()) return found->second ? Value(*found->second) : Value();
  throw Error(errc::kInvalidValue, task.empty() ? "The task must have one predecessor, or the call must name one."
                                                : fmt::format("'{}' is not a predecessor of the task.", task));
}

Value config_value(const std::string& config, const std::string& path) {
  if (config.empty()) return {};
  const std::optional<std::string_view> part = path.empty() ? config : json::at_path(config, path);
  return part ? Value(json::unquote(*part)) : Value();
}

Value runtime_info(const execution::SessionState& state, const tasks::TaskRun& run, const std::string& name) {
  if (name == "CURRENT_TASK_NAME") return run.name.qualified;
  if (name == "CURRENT_ROOT_TASK_UUID") return tasks::task_id(run.root);
  if (name == "CURRENT_TASK_GRAPH_ORIGINAL_SCHEDULED_TIMESTAMP")
    return instant_text(run.graph_time, state.parameters.time_zone);
  if (name != "CURRENT_ROOT_TASK_NAME") throw sql::unsupported(fmt::format("SYSTEM$TASK_RUNTIME_INFO('{}')", name));
  const catalog::CatalogRef catalog = state.services.store.catalog();
  const auto* root = catalog->get<catalog::Task>(run.root);
  return root != nullptr ? Value(catalog->qualified_name(*root)) : Value();
}

Value alert_value(const execution::SessionState& state, std::string_view name, const Row& args) {
  if (state.task == nullptr || state.task->alert == nullptr)
    throw Error(errc::kMisplaced, fmt::format("{} must be called from within an alert.", name));
  const tasks::AlertContext& context = *state.task->alert;
  if (!args.empty()) return config_value(context.run.config, std::get<std::string>(args[0]));
  if (name.ends_with("UUID")) return context.run.query_id;
  return execution::cell_value(name.ends_with(".SCHEDULED_TIME") ? context.run.scheduled : context.last_success);
}

}  // namespace

std::optional<Value> task_function(const execution::SessionState& state, std::string_view name, const Row& args) {
  constexpr std::size_t kLongestReturnValue = 10'000;
  if (name.starts_with("SNOWFLAKE.ALERT.") || name == "SYSTEM$GET_ALERT_CONFIG") return alert_value(state, name, args);
  if (!is_one_of(name,
                 "SYSTEM$CURRENT_USER_TASK_NAME SYSTEM$GET_PREDECESSOR_RETURN_VALUE SYSTEM$GET_TASK_GRAPH_CONFIG "
                 "SYSTEM$SET_RETURN_VALUE SYSTEM$TASK_RUNTIME_INFO"))
    return std::nullopt;
  if (state.task == nullptr || state.task->run == nullptr)
    throw Error(errc::kMisplaced, fmt::format("{} must be called from within a task.", name));
  tasks::TaskRun& run = *state.task->run;
  if (args.empty()) return run.name.qualified;
  const auto& text = std::get<std::string>(args[0]);
  if (name == "SYSTEM$GET_PREDECESSOR_RETURN_VALUE") return predecessor_value(*state.task, text);
  if (name == "SYSTEM$GET_TASK_GRAPH_CONFIG") return config_value(run.config, text);
  if (name == "SYSTEM$TASK_RUNTIME_INFO") return runtime_info(state, run, ascii_upper(text));
  if (text.size() > kLongestReturnValue)
    throw Error(errc::kTooLong, fmt::format("A task's return value can have at most {} bytes.", kLongestReturnValue));
  run.return_value = text;
  return text;
}

}  // namespace firn::introspection
