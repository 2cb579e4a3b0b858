// The implementation of engine::Transaction on DuckDB.
#pragma once

#include <atomic>
#include <shared_mutex>

#include "engine/duckdb/connection.h"
#include "engine/duckdb/database.h"
#include "engine/duckdb/mirrors.h"
#include "engine/duckdb/monitor.h"
#include "engine/duckdb/tables.h"

namespace firn::engine::duck {

/// The SQL function that gives each new row its id.
inline constexpr const char* kNewRowId = "firn_new_row_id";
/// The kind of the record that holds the last row id given out.
inline constexpr const char* kRowIdRecord = "row_id";

/// What the transactions on one database have in common.
struct SharedState {
  SharedState(const EngineOptions& options, Database::Settings settings, Database::SetUp set_up)
      : optimizations(options.optimizations),
        database(options.directory, std::move(settings), std::move(set_up)),
        mirrors(database, tables, monitor, {options.memory_limit_bytes}) {}

  Optimizations optimizations;

  std::atomic<std::int64_t> last_row_id{0};
  Database database;
  Tables tables;
  /// Each transaction shares this lock from its first write. It is held alone to change a column's type.
  std::shared_mutex writers;
  Monitor monitor{database};
  Mirrors mirrors;
};

std::unique_ptr<Transaction> begin_transaction(SharedState& shared, const Watch& watch, const Retry& previous);

}  // namespace firn::engine::duck
