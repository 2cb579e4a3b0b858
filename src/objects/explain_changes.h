// EXPLAIN CHANGES, which says what a dynamic table's next refresh would do after a statement, without running it.
#pragma once

#include "execution/statement_context.h"

namespace firn::objects {

void authorize(const execution::StatementContext& ctx, const catalog::Catalog& catalog,
               const sql::ExplainChanges& explain);
execution::Result execute(const execution::StatementContext& ctx, const sql::ExplainChanges& explain);

}  // namespace firn::objects
