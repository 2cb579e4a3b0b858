#pragma once

#include <map>

#include "tasks/history.h"

namespace firn::tasks {

/// What an alert's statements can learn of their run.
struct AlertContext {
  AlertRun& run;
  /// When the last run that succeeded was scheduled. Before the first, it is the start of 1970.
  Instant last_success;
  /// An alert on new data reads the rows that were committed after the first of these, and up to the second.
  Instant read_from, read_to;
};

/// What the statements of a task or an alert can learn of their run. Only one of the two pointers is set.
struct RunContext {
  TaskRun* run = nullptr;
  /// The return value of each of the task's predecessors, by its name.
  std::map<std::string, std::optional<std::string>> predecessors;
  const AlertContext* alert = nullptr;
};

}  // namespace firn::tasks
