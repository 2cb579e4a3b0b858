// The SQL with which DuckDB reads and writes files, and the errors that it gives for them.
#pragma once

#include <duckdb.h>

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "plan/plan.h"

namespace firn::engine::duck {

/// Returns a SELECT of the files' rows, with `columns` named by print_column.
std::string print_file_scan(const plan::FileScan& scan, const plan::Columns& columns);

/// Returns the statement that writes the rows of `select`. Times are in microseconds, but for the positions in
/// `fine_columns`.
std::string print_parquet_output(const std::string& select, const plan::Columns& columns,
                                 const plan::ParquetOutput& file, const std::set<std::size_t>& fine_columns);
/// Returns the column's position if that statement failed because a time has nanoseconds.
std::optional<std::size_t> column_with_nanoseconds(duckdb_error_type type, std::string_view message);

/// Returns DuckDB's message about a failure of `sql`, for blame_file. Its decoders of Parquet do not say what they were
/// reading.
std::string with_source_of_failure(std::string_view sql, duckdb_error_type type, std::string_view message);
/// Returns the error for a failure that nothing else explains, if its statement read Parquet.
std::optional<Error> blame_file(std::string_view message);
/// Returns an error only if DuckDB's message comes from a file reader.
std::optional<Error> translate_file_error(std::string_view message);

}  // namespace firn::engine::duck
