// COPY FILES, which copies files from stage to stage.
#pragma once

#include "execution/result.h"
#include "execution/statement_context.h"
#include "sql/statement.h"

namespace firn::ingest {

execution::Result execute(const execution::StatementContext& ctx, const sql::CopyFiles& copy);

}  // namespace firn::ingest
