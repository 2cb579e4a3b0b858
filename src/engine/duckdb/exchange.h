// Rows pass between DuckDB and row sets in memory through two functions that take an object's address. Only the printer
// writes SQL, so the address is never anything else.
#pragma once

#include "engine/duckdb/connection.h"
#include "engine/memory/row_set.h"

namespace firn::engine::duck {

void register_exchange(duckdb_connection connection);

struct Capacity {
  std::size_t rows = 0;
  std::size_t bytes = 0;
};

/// Thrown when rows exceed their capacity. The transaction cannot go on afterwards.
struct OverCapacity : std::exception {};

/// The rows of a SELECT that gives `columns`, in any order. Long strings go into `arena`. Throws OverCapacity.
memory::RowSet collect(Connection& connection, const std::string& select, const plan::Columns& columns,
                       Capacity capacity, StringArena& arena);

/// An offer makes rows in memory readable by DuckDB's statements for as long as it lives.
struct Offer {
  memory::RowSet row_set;
  plan::Columns columns;

  /// Returns the FROM item that reads the rows.
  [[nodiscard]] std::string item() const;
};

}  // namespace firn::engine::duck
