#pragma once

#include "execution/statement_context.h"

namespace firn::objects {

execution::Result execute(const execution::StatementContext& ctx, const sql::Undrop& undrop);

}  // namespace firn::objects
