#pragma once

#include "execution/statement_context.h"

namespace firn::execution {

/// Runs CALL of a SYSTEM$ function or procedure.
Result call_system(const StatementContext& ctx, const sql::Call& call);

}  // namespace firn::execution
