// INFER_SCHEMA, and CREATE TABLE ... USING TEMPLATE, which takes its rows.
#pragma once

#include "bind/environment.h"
#include "execution/statement_context.h"

namespace firn::ingest {

/// The returned function must not outlive the arguments.
bind::TableFunction infer_schema_function(const execution::SessionState& state, storage::Statement& statement);
/// Runs the query of CREATE TABLE ... USING TEMPLATE, and returns the columns that it describes.
std::vector<sql::ColumnDefinition> template_columns(const execution::StatementContext& ctx, const sql::QueryPtr& query);

}  // namespace firn::ingest
