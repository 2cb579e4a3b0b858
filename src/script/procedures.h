// CALL, and anonymous blocks.
#pragma once

#include "execution/statement_context.h"

namespace firn::script {

execution::Result execute(const execution::StatementContext& ctx, const sql::CallProcedure& statement);
execution::Result execute(const execution::StatementContext& ctx, const sql::AnonymousBlock& block);

}  // namespace firn::script
