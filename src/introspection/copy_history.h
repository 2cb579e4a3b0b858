#pragma once

#include "bind/environment.h"
#include "execution/session_state.h"

namespace firn::introspection {

/// The function must not outlive its arguments.
bind::TableFunction copy_history_function(const execution::SessionState& state, storage::Statement& statement);

}  // namespace firn::introspection
