// Programmatic access tokens: ALTER USER ... PAT, and SHOW USER PATS.
#pragma once

#include "execution/statement_context.h"

namespace firn::access {

execution::Result execute(const execution::StatementContext& ctx, const sql::AlterAccessToken& alter);
execution::Result execute(const execution::StatementContext& ctx, const sql::ShowAccessTokens& show);

}  // namespace firn::access
