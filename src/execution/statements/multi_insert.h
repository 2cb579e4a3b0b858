// INSERT ALL and INSERT FIRST.
#pragma once

#include "execution/statement_context.h"

namespace firn::execution {

Result execute(const StatementContext& ctx, const sql::MultiInsert& insert);

}  // namespace firn::execution
