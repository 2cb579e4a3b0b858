// The statements that run something else: EXECUTE IMMEDIATE, and CALL, which takes only the SYSTEM$ functions.
#pragma once

#include "execution/statement_context.h"

namespace firn::execution {

Result execute(const StatementContext& ctx, const sql::CallProcedure& procedure);
Result execute(const StatementContext& ctx, const sql::ExecuteImmediate& statement);

}  // namespace firn::execution
