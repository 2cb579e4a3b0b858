// INSERT, UPDATE, DELETE, MERGE and TRUNCATE.
#pragma once

#include "execution/statement_context.h"

namespace firn::execution {

Result execute(const StatementContext& ctx, const sql::Insert& insert);
Result execute(const StatementContext& ctx, const sql::Update& update);
Result execute(const StatementContext& ctx, const sql::Delete& statement);
Result execute(const StatementContext& ctx, const sql::Merge& merge);
Result execute(const StatementContext& ctx, const sql::Truncate& truncate);

/// Returns the table that a DML statement names. Throws unless it is a plain table, or a dynamic table with a frozen
/// region and `checks_frozen` says that the statement touches only frozen rows.
const catalog::Relation& dml_target(const bind::Names& names, const sql::Name& name, std::string_view verb,
                                    bool checks_frozen = false);
/// Returns an empty plan with a column for each field.
plan::PlanRef no_rows(const catalog::Relation& table);
/// Whether TRUNCATE ... IF EXISTS names a table that does not exist.
bool has_nothing_to_truncate(const bind::Names& names, const sql::Truncate& truncate);

}  // namespace firn::execution
