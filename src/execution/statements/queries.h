#pragma once

#include "execution/statement_context.h"

namespace firn::execution {

Result execute(const StatementContext& ctx, const sql::QueryPtr& query);
/// `most_rows` is zero for all.
Result run_query(const StatementContext& ctx, const sql::QueryPtr& query, std::int64_t most_rows = 0);

}  // namespace firn::execution
