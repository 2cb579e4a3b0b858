#pragma once

#include "tasks/tasks.h"

// The sessions in which tasks run.
namespace firn::session {

class Instance;

/// Returns the actions that run each task in a session of its own, with the role of its owner.
tasks::TaskActions task_actions(Instance& instance);

}  // namespace firn::session
