#pragma once

#include "bind/environment.h"
#include "execution/session_state.h"
#include "introspection/usage_logs.h"

namespace firn::introspection {

/// The rows of a view in SNOWFLAKE.ACCOUNT_USAGE. Throws if Firn has none of this name, or the roles may not read it.
bind::Table account_usage_view(const execution::SessionState& state, UsageLogs& logs, const bind::Names& names,
                               const sql::Name& name);

}  // namespace firn::introspection
