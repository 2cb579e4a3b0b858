// CREATE, ALTER and DROP. Each commits the open transaction, and leaves the rest to the kind's descriptor.
#pragma once

#include "execution/statement_context.h"

namespace firn::objects {

execution::Result execute(const execution::StatementContext& ctx, const sql::Create& create);
execution::Result execute(const execution::StatementContext& ctx, const sql::Alter& alter);
execution::Result execute(const execution::StatementContext& ctx, const sql::Drop& drop);

}  // namespace firn::objects
