#pragma once

#include "bind/environment.h"
#include "execution/session_state.h"

// INFORMATION_SCHEMA.COPY_HISTORY, which lists the files loaded into a table.
namespace firn::introspection {

/// Returns the table function COPY_HISTORY, which must not outlive these arguments.
bind::TableFunction copy_history_function(const execution::SessionState& state, storage::Statement& statement);

}  // namespace firn::introspection
