#pragma once

#include <duckdb.h>

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "plan/plan.h"

namespace firn::engine::duck {

/// A SELECT of the files' rows, with `columns` named by print_column.
std::string print_file_scan(const plan::FileScan& scan, const plan::Columns& columns);

/// The statement that writes the rows of `select`. Times are in microseconds, but for the positions in `fine_columns`.
std::string print_parquet_output(const std::string& select, const plan::Columns& columns,
                                 const plan::ParquetOutput& file, const std::set<std::size_t>& fine_columns);
/// If that statement has failed because a time has nanoseconds, the position of its column.
std::optional<std::size_t> column_with_nanoseconds(duckdb_error_type type, std::string_view message);

/// DuckDB's message about a failure of `sql`, for blame_file. Its decoders of Parquet do not say what they were
/// reading.
std::string with_source_of_failure(std::string_view sql, duckdb_error_type type, std::string_view message);
/// The error for a failure that nothing else explains, if its statement read Parquet.
std::optional<Error> blame_file(std::string_view message);
/// The error, if DuckDB's message is that of a file reader.
std::optional<Error> translate_file_error(std::string_view message);

}  // namespace firn::engine::duck
