#pragma once

#include "execution/statement_context.h"

// Runs DML whose bind variables are arrays: as one statement where that means the same, and otherwise row by row.
namespace firn::session {

using Parse = std::function<sql::Statement()>;

/// Runs DML for all the rows of the request's arrays, or for none. `parse` reads the statement with the bind values
/// that the request has at the time.
execution::Result execute_for_rows(const execution::StatementContext& ctx, const Parse& parse);

}  // namespace firn::session
