// COPY INTO a table. It first loads each file as if it were flawless, which is the fast way. Only if that fails are the
// files examined record by record, and then the statement reports the fault, or starts again without the bad records.
#pragma once

#include "execution/statement_context.h"

namespace firn::ingest {

execution::Result execute(const execution::StatementContext& ctx, const sql::CopyIntoTable& copy);

}  // namespace firn::ingest
