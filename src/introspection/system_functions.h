#pragma once

#include "execution/session_state.h"
#include "storage/statement.h"

// The scalar functions that read or change Firn's own state.
namespace firn::introspection {

/// Runs GET_DDL or a SYSTEM$ function. No argument may be NULL.
Value system_function(const execution::SessionState& state, storage::Statement& statement, std::string_view name,
                      const Row& args);

}  // namespace firn::introspection
