#pragma once

#include "bind/environment.h"
#include "execution/session_state.h"
#include "introspection/usage_logs.h"

// The views of SNOWFLAKE.ACCOUNT_USAGE.
namespace firn::introspection {

/// Returns the rows of a view in SNOWFLAKE.ACCOUNT_USAGE. Throws if there is no such view, or the roles may not read
/// it.
bind::Table account_usage_view(const execution::SessionState& state, UsageLogs& logs, const bind::Names& names,
                               const sql::Name& name);

}  // namespace firn::introspection
