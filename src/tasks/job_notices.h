// The notifications that tasks and pipes send, with the payloads that Snowflake gives them.
#pragma once

#include "tasks/history.h"
#include "tasks/notifier.h"

namespace firn::tasks {

/// Returns the id of a task that listings and notifications show, in the form of a UUID.
std::string task_id(ObjectId task);
/// Returns the id that all the runs of one run of a graph share.
std::string graph_run_id(const TaskRun& run);

// None of these waits for a webhook or throws. Each does nothing if it is given no integration.

/// Tells the root's ERROR_INTEGRATION of a failed run in its graph.
void notify_task_failure(Notifier& notifier, const catalog::Catalog& catalog, const catalog::Task& root,
                         const TaskRun& run);
/// Tells the root's SUCCESS_INTEGRATION that its graph has ended well. `run` is the root's own.
void notify_graph_success(Notifier& notifier, const catalog::Task& root, const TaskRun& run, Instant now);

struct PipeFailure {
  /// The table's qualified name, and the stage's location.
  std::string table, stage_location;
  std::string file, error;
};
/// Returns what a pipe tells its ERROR_INTEGRATION, which it must have, of a file that it could not load.
Notification pipe_failure_notice(const catalog::Catalog& catalog, const catalog::Pipe& pipe, const PipeFailure& failure,
                                 Instant now);

}  // namespace firn::tasks
