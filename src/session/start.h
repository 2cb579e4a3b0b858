#pragma once

#include "execution/session_state.h"

// Sets up a new session.
namespace firn::session {

/// Gives a new session its user, role, parameters, database, schema and warehouse. What `start` leaves empty comes from
/// the user's defaults, and then from Firn's. Throws if `start` names something that the session cannot use.
void start_session(execution::SessionState& state, const execution::SessionContext& start);

}  // namespace firn::session
