// Plain tables. alter_table.h has the changes to their columns and keys.
#pragma once

#include "execution/statement_context.h"

namespace firn::objects {

/// Returns a new table with the statement's name and options, and without fields.
catalog::Relation new_table(const execution::StatementContext& ctx, const catalog::Catalog& catalog,
                            const sql::Create& create);

}  // namespace firn::objects
