// PUT, GET, LIST and REMOVE.
#pragma once

#include "execution/statement_context.h"

namespace firn::ingest {

execution::Result execute(const execution::StatementContext& ctx, const sql::FileCommand& command);

}  // namespace firn::ingest
