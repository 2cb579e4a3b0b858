// Ways to get a query's rows.
#pragma once

#include "execution/statement_context.h"

namespace firn::execution {

/// Fills `result`, which has its columns. The rows that the request lets it keep out of memory go to pages.
void fetch_rows(const StatementContext& ctx, storage::Statement& statement, const plan::PlanRef& plan, Result& result);

/// Returns the earlier result that `SELECT * FROM TABLE(RESULT_SCAN('id'))` names, or null for any other query. Drivers
/// fetch results of any size that way.
ResultRef rescanned_result(const SessionState& state, const sql::Query& query);

}  // namespace firn::execution
