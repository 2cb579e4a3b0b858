#pragma once

#include "bind/environment.h"
#include "execution/session_state.h"

// The table functions TASK_HISTORY and TASK_DEPENDENTS. They must not outlive `state`.
namespace firn::introspection {

bind::TableFunction task_history_function(const execution::SessionState& state);
bind::TableFunction task_dependents_function(const execution::SessionState& state);

}  // namespace firn::introspection
