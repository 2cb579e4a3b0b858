#pragma once

#include "execution/statement_context.h"

// DML on a dynamic table may touch only frozen rows, and these functions add that check to a plan. For any other table
// they return the plan unchanged.
namespace firn::execution {

/// Whether this is a dynamic table that a query defines. DML may change any row of a custom incremental one.
bool equals_a_query(const catalog::Relation& table);

/// `rows` has a column for each field.
plan::PlanRef guard_new_rows(const StatementContext& ctx, storage::Statement& statement, const catalog::Relation& table,
                             const plan::PlanRef& rows);
/// `changes` has the columns that storage::Statement::apply takes.
plan::PlanRef guard_changes(const StatementContext& ctx, storage::Statement& statement, const catalog::Relation& table,
                            const plan::Changes& parts);

}  // namespace firn::execution
