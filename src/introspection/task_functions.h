// The functions with which a task or an alert learns of its run.
#pragma once

#include "execution/session_state.h"

namespace firn::introspection {

/// Returns nothing if the function is of another kind. Throws outside a task or an alert.
std::optional<Value> task_function(const execution::SessionState& state, std::string_view name, const Row& args);

}  // namespace firn::introspection
