// Dynamic tables as objects. refresh/ keeps them fresh.
#pragma once

#include "execution/statement_context.h"

namespace firn::objects {

void authorize(const execution::StatementContext& ctx, const catalog::Catalog& catalog, const sql::Explain& explain);
execution::Result execute(const execution::StatementContext& ctx, const sql::Explain& explain);

}  // namespace firn::objects
