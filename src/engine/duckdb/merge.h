// Applies the net effect of logged writes to a table, in at most three statements.
#pragma once

#include "engine/column_store.h"
#include "engine/duckdb/connection.h"
#include "engine/duckdb/tables.h"

namespace firn::engine::duck {

void merge_change(Connection& connection, Tables& tables, const NetChange& change, const Optimizations& optimizations);

/// Throws unless a DELETE has removed as many rows as it named.
void require_removed(std::int64_t removed, std::int64_t named);

}  // namespace firn::engine::duck
