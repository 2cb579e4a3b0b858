#pragma once

#include "bind/environment.h"
#include "execution/session_state.h"
#include "introspection/query_log.h"

namespace firn::introspection {

/// QUERY_HISTORY and its kin in INFORMATION_SCHEMA. Empty for any other name. It must not outlive `state`.
std::optional<bind::TableFunction> query_history_function(const execution::SessionState& state, const QueryLog& log,
                                                          std::string_view name);

/// The view of ACCOUNT_USAGE.
bind::Table all_queries(const execution::SessionState& state, const QueryLog& log);

}  // namespace firn::introspection
