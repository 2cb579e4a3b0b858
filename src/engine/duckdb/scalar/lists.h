// Conversions between an ARRAY and a DuckDB list of its elements, which is what DuckDB's lambdas work on.

#pragma once

#include <duckdb.h>

#include <string_view>

namespace firn::engine::duck {

inline constexpr std::string_view kToListFunction = "firn_to_list";
inline constexpr std::string_view kFromListFunction = "firn_from_list";

void run_to_list(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output);
void run_from_list(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output);

}  // namespace firn::engine::duck
