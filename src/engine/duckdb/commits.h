// The table `commits` has a row for each recent commit: its number, and its LogMark. So DuckDB's files themselves say
// how far they are, whatever a crash or a lost file has left of them.
#pragma once

#include "engine/column_store.h"
#include "engine/duckdb/connection.h"

namespace firn::engine::duck {

void create_commits_table(Connection& connection);
/// Adds a row in the connection's transaction.
void note_commit(const Connection& connection, std::int64_t number, LogMark mark);
/// Deletes the rows of old commits. The transaction must commit with a mark of its own.
void forget_commits_before(Connection& connection, std::int64_t number);

/// Returns zero for a new database. In format 1 the records were numbered, and the commits go on from there.
std::int64_t last_commit_in(Connection& connection);
LogMark highest_mark_in(Connection& connection);

/// The records of format 1 stay in their table until its other tables have been upgraded.
bool has_records_table(Connection& connection);
std::vector<Record> read_records_table(Connection& connection);
void drop_records_table(Connection& connection);

}  // namespace firn::engine::duck
