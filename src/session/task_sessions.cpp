#include "session/task_sessions.h"

#include "objects/kinds/task.h"
#include "session/instance.h"
#include "session/session.h"

namespace firn::session {

using namespace execution;

namespace {

using catalog::Task;

std::unique_ptr<Session> session_for(Instance& instance, const Task& task, tasks::RunContext& run) {
  const catalog::CatalogRef catalog = instance.store().catalog();
  objects::require_execution(*catalog, task);
  const std::string warehouse = task.warehouse.empty() ? "" : catalog::display_name(task.warehouse);
  auto session =
      std::make_unique<Session>(instance, SessionContext{catalog::display_name(catalog->database_of(task).name),
                                                         catalog::display_name(catalog->schema_of(task).name),
                                                         warehouse, catalog::display_name(task.owner), kTaskUser});
  session->set_parameter("STATEMENT_TIMEOUT_IN_SECONDS", std::to_string((task.timeout_ms + 999) / 1000));
  const auto lock_timeout =
      std::chrono::duration_cast<std::chrono::seconds>(instance.store().clock().longest_lock_wait());
  session->set_parameter("LOCK_TIMEOUT", std::to_string(lock_timeout.count()));
  for (const auto& [name, value] : task.parameters) session->set_parameter(name, value);
  session->join_task_run(run);
  return session;
}

}  // namespace

tasks::TaskActions task_actions(Instance& instance) {
  return {[&instance](const Task& task, tasks::RunContext& run, const Watch& watch) {
            return session_for(instance, task, run)->test(task.condition, watch);
          },
          [&instance](const Task& task, tasks::RunContext& run, const Watch& watch) {
            session_for(instance, task, run)->execute(task.statement, watch);
          }};
}

}  // namespace firn::session
