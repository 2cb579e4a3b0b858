#pragma once

#include <duckdb.h>

#include <string>

#include "plan/file_source.h"

// The table function through which DuckDB reads a plan::Feed.
namespace firn::engine::duck {

void register_feed(duckdb_connection connection);
/// Returns the FROM item that reads the feed, which must outlive the statement.
std::string print_feed(const plan::Feed& feed);

}  // namespace firn::engine::duck
