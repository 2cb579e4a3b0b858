// The account, which no statement creates or drops.
#pragma once

#include "execution/statement_context.h"

namespace firn::objects {

void authorize(const execution::StatementContext& ctx, const catalog::Catalog& catalog, const sql::AlterAccount& alter);
execution::Result execute(const execution::StatementContext& ctx, const sql::AlterAccount& alter);

/// Gives a directory without an account its system roles. A new one also gets the default database and warehouse.
void create_account_if_missing(storage::Store& store);

}  // namespace firn::objects
