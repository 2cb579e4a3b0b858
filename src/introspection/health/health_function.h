// The table function HEALTH, which gives SQL what `firn status` shows.
#pragma once

#include "bind/environment.h"
#include "execution/session_state.h"

namespace firn::introspection {

/// The function must not outlive `state`.
bind::TableFunction health_function(const execution::SessionState& state);

}  // namespace firn::introspection
