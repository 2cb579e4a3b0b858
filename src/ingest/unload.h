// COPY INTO a stage.
#pragma once

#include "execution/statement_context.h"

namespace firn::ingest {

execution::Result execute(const execution::StatementContext& ctx, const sql::Unload& unload);

}  // namespace firn::ingest
