// The table function PIPELINE_GRAPH, which says what feeds what, from the sources to the sinks.
#pragma once

#include "bind/environment.h"
#include "execution/session_state.h"

namespace firn::introspection {

bind::TableFunction pipeline_graph_function(const execution::SessionState& state);

}  // namespace firn::introspection
