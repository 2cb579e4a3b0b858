// GRANT and REVOKE of privileges. They check the grantor object by object.
#pragma once

#include "execution/statement_context.h"

namespace firn::objects {

execution::Result execute(const execution::StatementContext& ctx, const sql::Grant& grant);

}  // namespace firn::objects
