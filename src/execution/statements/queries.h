#pragma once

#include "execution/statement_context.h"

// Runs SELECT statements.
namespace firn::execution {

Result execute(const StatementContext& ctx, const sql::QueryPtr& query);
/// Runs a query, and returns at most `most_rows` rows. Zero means all.
Result run_query(const StatementContext& ctx, const sql::QueryPtr& query, std::int64_t most_rows = 0);

}  // namespace firn::execution
