// What a statement would return, found without running it.
#pragma once

#include "execution/statement_context.h"

namespace firn::session {

/// The plan of an INSERT, UPDATE, DELETE or MERGE, which is not run.
plan::PlanRef bind_dml(const execution::StatementContext& ctx, const sql::Statement& statement);

/// The statement's result without rows. It runs only statements that then change nothing.
execution::Result describe_only(const execution::StatementContext& ctx, const sql::Statement& statement);

}  // namespace firn::session
