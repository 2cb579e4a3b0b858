#pragma once

#include "execution/statement_context.h"

// DML on a dynamic table may touch frozen rows alone. For any other table these return their plan as it is.
namespace firn::execution {

/// `rows` has a column for each field.
plan::PlanRef guard_new_rows(const StatementContext& ctx, storage::Statement& statement, const catalog::Relation& table,
                             const plan::PlanRef& rows);
/// `changes` is as storage::Statement::apply takes it.
plan::PlanRef guard_changes(const StatementContext& ctx, storage::Statement& statement, const catalog::Relation& table,
                            const plan::PlanRef& changes);

}  // namespace firn::execution
