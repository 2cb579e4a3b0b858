// The statements that change only the session: USE, SET, UNSET and ALTER SESSION.
#pragma once

#include "execution/statement_context.h"

namespace firn::execution {

Result execute(const StatementContext& ctx, const sql::Use& use);
Result execute(const StatementContext& ctx, const sql::UseSecondaryRoles& use);
Result execute(const StatementContext& ctx, const sql::SetVariables& statement);
Result execute(const StatementContext& ctx, const sql::AlterSession& alter);

}  // namespace firn::execution
