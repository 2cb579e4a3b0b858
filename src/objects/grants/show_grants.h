// SHOW GRANTS and SHOW FUTURE GRANTS.
#pragma once

#include "execution/statement_context.h"

namespace firn::objects {

execution::Result execute(const execution::StatementContext& ctx, const sql::ShowGrants& show);

}  // namespace firn::objects
