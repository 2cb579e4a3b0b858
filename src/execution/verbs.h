#pragma once

#include "execution/session_state.h"
#include "sql/statement.h"

// Classifies statements, for drivers and for the session's lock.
namespace firn::execution {

Verb verb_of(const sql::Statement& statement);
/// Whether the statement neither changes the session nor belongs to a transaction, so that others may run beside it.
bool can_run_concurrently(const SessionState& state, const sql::Statement& statement);

}  // namespace firn::execution
