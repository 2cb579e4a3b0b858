#pragma once

#include "bind/environment.h"
#include "introspection/views/built_in_view.h"

// The table functions TASK_HISTORY and TASK_DEPENDENTS. They must not outlive `state`.
namespace firn::introspection {

bind::TableFunction task_history_function(const execution::SessionState& state);
bind::TableFunction task_dependents_function(const execution::SessionState& state);

/// Fills the view TASK_HISTORY, which has the runs that have ended.
void list_task_runs(const Subject& subject, execution::Listing& rows);

}  // namespace firn::introspection
