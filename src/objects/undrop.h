#pragma once

#include "execution/statement_context.h"

// UNDROP, for databases, schemas, tables and dynamic tables.
namespace firn::objects {

execution::Result execute(const execution::StatementContext& ctx, const sql::Undrop& undrop);

}  // namespace firn::objects
