// What a statement would return, found without running it.
#pragma once

#include "execution/statement_context.h"

namespace firn::session {

/// Returns the plan of an INSERT, UPDATE, DELETE or MERGE, without running it.
plan::PlanRef bind_dml(const execution::StatementContext& ctx, const sql::Statement& statement);

/// Returns the statement's result without rows. Only statements that change nothing are run to find it.
execution::Result describe_only(const execution::StatementContext& ctx, const sql::Statement& statement);

}  // namespace firn::session
