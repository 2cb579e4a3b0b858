#pragma once

#include <map>

#include "tasks/history.h"

namespace firn::tasks {

/// What a task's statements can learn of their run, and leave for the tasks after it.
struct RunContext {
  TaskRun& run;
  /// The return value of each of the task's predecessors, by its name.
  std::map<std::string, std::optional<std::string>> predecessors;
};

}  // namespace firn::tasks
