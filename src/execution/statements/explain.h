// EXPLAIN of a query or of DML.
#pragma once

#include "execution/result.h"
#include "execution/statement_context.h"
#include "sql/statement.h"

namespace firn::execution {

Result execute(const StatementContext& ctx, const sql::ExplainPlan& explain);

}  // namespace firn::execution
