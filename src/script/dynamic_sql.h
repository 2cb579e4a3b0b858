// EXECUTE IMMEDIATE, of a string or of a staged file.
#pragma once

#include "execution/statement_context.h"

namespace firn::script {

execution::Result execute(const execution::StatementContext& ctx, const sql::ExecuteImmediate& statement);
execution::Result execute(const execution::StatementContext& ctx, const sql::ExecuteFile& statement);

}  // namespace firn::script
