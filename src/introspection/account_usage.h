#pragma once

#include "bind/environment.h"
#include "execution/session_state.h"

namespace firn::session {

/// The rows of a view in SNOWFLAKE.ACCOUNT_USAGE. Throws if Firn has none of this name, or the roles may not read it.
bind::Table account_usage_view(const State& state, const bind::Names& names, const sql::Name& name);

/// QUERY_HISTORY and its kin in INFORMATION_SCHEMA. Empty for any other name. It must not outlive `state`.
std::optional<bind::TableFunction> query_history_function(const State& state, std::string_view name);
/// The view of ACCOUNT_USAGE.
bind::Table all_queries(const State& state);

}  // namespace firn::session
