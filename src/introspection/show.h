// SHOW. It asks a descriptor for the objects of one kind, and makes the other listings itself.
#pragma once

#include "execution/statement_context.h"

namespace firn::introspection {

execution::Result execute(const execution::StatementContext& ctx, const sql::Show& show);

}  // namespace firn::introspection
