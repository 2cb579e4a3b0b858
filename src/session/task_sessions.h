#pragma once

#include "tasks/tasks.h"

// The sessions in which tasks and alerts run.
namespace firn::session {

class Instance;

/// Returns the actions that run each task and alert in a session of its own, with the role of its owner.
tasks::TaskActions task_actions(Instance& instance);

}  // namespace firn::session
