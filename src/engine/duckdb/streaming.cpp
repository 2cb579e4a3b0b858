#include "engine/duckdb/streaming.h"

#include <algorithm>
#include <array>

#include "columns/column_batch.h"
#include "engine/duckdb/scalar/vectors.h"

namespace firn::engine::duck {
namespace {

/// Reads a vector as a user must see it: with no NUMBER of more than 38 digits, and no negative zero.
ColumnVector result_vector(duckdb_vector vector, std::size_t rows, const Type& type) {
  ColumnVector column = read_vector(vector, rows, type);
  if (type.kind == TypeKind::Number && column.is_wide()) {
    for (Int128& digits : std::get<WideWords>(column.values)) {
      if (!fits_word(digits)) digits = checked_digits(digits, type.scale, type);
    }
  }
  if (type.kind == TypeKind::Float) column.clear_negative_zeros();
  return column;
}

duckdb_error_type kind_named_in(std::string_view message) {
  constexpr auto kKinds = std::to_array<std::pair<std::string_view, duckdb_error_type>>(
      {{"INTERRUPT", DUCKDB_ERROR_INTERRUPT},
       {"Out of Memory", DUCKDB_ERROR_OUT_OF_MEMORY},
       {"IO Error", DUCKDB_ERROR_IO},
       {"FATAL", DUCKDB_ERROR_FATAL},
       {"Out of Range", DUCKDB_ERROR_OUT_OF_RANGE},
       {"Conversion", DUCKDB_ERROR_CONVERSION},
       {"Data Corruption", DUCKDB_ERROR_DATA_CORRUPTION}});
  const auto* found = std::ranges::find_if(kKinds, [&](const auto& kind) { return message.starts_with(kind.first); });
  return found == kKinds.end() ? DUCKDB_ERROR_INVALID : found->second;
}

}  // namespace

void stream_rows(const Connection& connection, const std::string& sql, const plan::Columns& columns, ColumnBatch& batch,
                 const BatchSink& sink) {
  const Trace trace(sql);
  Handle<duckdb_prepared_statement, duckdb_destroy_prepare> prepared;
  if (duckdb_prepare(connection.get(), sql.c_str(), prepared.address()) != DuckDBSuccess) {
    // The C API gives no kind for an error of this step.
    const char* message = duckdb_prepare_error(prepared.get());
    connection.fail(kind_named_in(message == nullptr ? "" : message), message);
  }
  Handle<duckdb_result, duckdb_destroy_result> result;
  duckdb_execute_prepared_streaming(prepared.get(), result.address());
  connection.check(result.address());
  batch.columns.clear();
  for (const plan::Column& column : columns) batch.columns.push_back(ColumnVector::filled({}, column.type, 0));
  for (;;) {
    const Handle<duckdb_data_chunk, duckdb_destroy_data_chunk> chunk(duckdb_fetch_chunk(result.get()));
    if (chunk.get() == nullptr) break;
    const std::size_t rows = duckdb_data_chunk_get_size(chunk.get());
    for (std::size_t i = 0; i < columns.size(); ++i) {
      batch.columns[i].append(result_vector(duckdb_data_chunk_get_vector(chunk.get(), i), rows, columns[i].type),
                              &batch.strings);
    }
    sink(batch);
  }
  connection.check(result.address());
}

}  // namespace firn::engine::duck
