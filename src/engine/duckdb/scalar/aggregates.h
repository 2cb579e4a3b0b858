// Firn's own aggregates. DuckDB's round as they go, so their results depend on the order of the rows.
#pragma once

#include <duckdb.h>

#include <string>
#include <string_view>

#include "plan/function.h"

namespace firn::engine::duck {

/// Names the aggregate for a function that gives moments, of NUMBERs or of any other type that it takes.
std::string moments_function(plan::AggregateFunction function, bool of_numbers);
/// Names the aggregate that takes a value, a fraction and whether the percentile is discrete. For a NUMBER it gives
/// bare digits.
std::string_view percentile_function(bool is_float);

void register_aggregates(duckdb_connection connection);

}  // namespace firn::engine::duck
