// The implementation of BulkTransaction on DuckDB.
#pragma once

#include <atomic>
#include <shared_mutex>

#include "engine/duckdb/connection.h"
#include "engine/duckdb/database.h"
#include "engine/duckdb/monitor.h"
#include "engine/duckdb/scalar/user_functions.h"
#include "engine/duckdb/tables.h"

namespace firn::engine::duck {

/// The SQL function that gives each new row its id.
inline constexpr const char* kNewRowId = "firn_new_row_id";

/// What the transactions on one database have in common.
struct SharedState {
  SharedState(const EngineOptions& options, std::int64_t needed_commit, Database::Settings settings,
              Database::SetUp set_up)
      : optimizations(options.optimizations),
        user_functions(options.stages),
        database(options.directory, needed_commit, std::move(settings), std::move(set_up)) {}

  Optimizations optimizations;

  std::atomic<std::int64_t> last_row_id{0};
  UserFunctions user_functions;
  Database database;
  Tables tables;
  /// Each transaction shares this lock from its first write. It is held alone to change a column's type.
  std::shared_mutex writers;
  Monitor monitor{database, user_functions};
  /// The last commit at the time that old rows of the table `commits` were last deleted.
  std::int64_t commits_forgotten_at = 0;
};

std::unique_ptr<BulkTransaction> begin_transaction(SharedState& shared, const Watch& watch, RetryHints& hints,
                                                   OverlaySource overlays);

}  // namespace firn::engine::duck
