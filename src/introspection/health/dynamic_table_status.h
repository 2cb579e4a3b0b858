#pragma once

#include <utility>

#include "bind/environment.h"
#include "execution/session_state.h"

// The table functions DYNAMIC_TABLES and DYNAMIC_TABLE_GRAPH_HISTORY. They must not outlive `state`.
namespace firn::introspection {

bind::TableFunction dynamic_tables_function(const execution::SessionState& state);
bind::TableFunction graph_history_function(const execution::SessionState& state);

/// Returns the code and the message that say why a table is suspended.
std::pair<const char*, const char*> reason_of(catalog::SuspendReason reason);

}  // namespace firn::introspection
