// Alerts as objects. tasks/ runs them.
#pragma once

#include "execution/statement_context.h"

namespace firn::objects {

void authorize(const execution::StatementContext& ctx, const catalog::Catalog& catalog,
               const sql::ExecuteAlert& statement);
execution::Result execute(const execution::StatementContext& ctx, const sql::ExecuteAlert& statement);
/// Throws unless the alert's owner has the privileges to run it.
void require_execution(const catalog::Catalog& catalog, const catalog::Alert& alert);

/// Returns the one table or view in the FROM of an alert on new data. Throws if the condition has another form.
const sql::NamedTable& watched_table(const sql::Statement& condition);

}  // namespace firn::objects
