// The values that DuckDB reads from Parquet, as Firn holds them.
#pragma once

#include <string_view>

#include "engine/duckdb/scalar/vectors.h"

namespace firn::engine::duck {

/// Gives a struct, list, map or JSON text as a VARIANT in which each value keeps its type. It undoes the marks of
/// files/parquet_schema.h.
inline constexpr std::string_view kParquetDocumentFunction = "firn_parquet_document";
void run_parquet_document(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output);

/// Gives a time or a timestamp in any of Parquet's units, or an INT96, with nine digits.
void run_parquet_time(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output);

}  // namespace firn::engine::duck
