#pragma once

#include "bind/environment.h"
#include "execution/session_state.h"
#include "introspection/query_log.h"

// QUERY_HISTORY, as table functions and as a view.
namespace firn::introspection {

/// Returns the table function QUERY_HISTORY or one of its _BY_ variants, or nothing for any other name. The function
/// must not outlive `state`.
std::optional<bind::TableFunction> query_history_function(const execution::SessionState& state, const QueryLog& log,
                                                          std::string_view name);

/// Returns the rows of SNOWFLAKE.ACCOUNT_USAGE.QUERY_HISTORY.
bind::Table all_queries(const execution::SessionState& state, const QueryLog& log);

}  // namespace firn::introspection
