// Rows pass between DuckDB and memory through functions that take an object's address. Only the printer writes SQL, so
// the address is never anything else.
#pragma once

#include "engine/column_store.h"
#include "engine/duckdb/connection.h"

namespace firn::engine::duck {

void register_exchange(duckdb_connection connection);

/// Runs a SELECT that gives `columns`, as BulkTransaction::collect does.
void collect(Connection& connection, const std::string& select, const plan::Columns& columns, const ChunkSink& sink);

/// An offer makes rows in memory readable by DuckDB's statements for as long as it lives.
struct Offer {
  RowBlock rows;
  plan::Columns columns;

  /// Returns the FROM item that reads the rows.
  [[nodiscard]] std::string item() const;
};

/// Returns the condition that a column's value is not in the set, which must outlive the statement. A scan tests it
/// several times as fast as it runs an anti join.
std::string print_absence(std::string_view column, const IdSet& ids);

}  // namespace firn::engine::duck
