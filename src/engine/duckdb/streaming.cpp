#include "engine/duckdb/streaming.h"

#include <algorithm>
#include <array>

#include "columns/column_batch.h"
#include "engine/duckdb/scalar/vectors.h"

namespace firn::engine::duck {
namespace {

void add_cells(const VectorReader& reader, idx_t rows, const Type& type, ColumnCells& cells) {
  const auto each = [&](const auto& add) {
    for (idx_t row = 0; row < rows; ++row) {
      if (reader.is_null(row)) {
        cells.add_null();
      } else {
        add(row);
      }
    }
  };
  if (type.kind == TypeKind::Number && reader.is_integer()) {
    const bool same_scale = reader.scale() == type.scale;
    each([&](idx_t row) {
      const Int128 digits = reader.integer(row);
      const bool plain = same_scale && digits == static_cast<std::int64_t>(digits);
      cells.add_integer(plain ? digits : checked_digits(digits, reader.scale(), type));
    });
  } else if (type.counts_nanoseconds()) {
    each([&](idx_t row) { cells.add_integer(reader.nanoseconds(row)); });
  } else if (reader.is_integer()) {
    each([&](idx_t row) { cells.add_integer(reader.integer(row)); });
  } else if (reader.is_text()) {
    each([&](idx_t row) { cells.add_text(reader.text(row)); });
  } else {
    Value value;
    each([&](idx_t row) {
      reader.read(row, type, value);
      cells.add(value);
    });
  }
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
  Handle<duckdb_prepared_statement, duckdb_destroy_prepare> prepared;
  if (duckdb_prepare(connection.get(), sql.c_str(), prepared.address()) != DuckDBSuccess) {
    // The C API gives no kind for an error of this step.
    const char* message = duckdb_prepare_error(prepared.get());
    connection.fail(kind_named_in(message == nullptr ? "" : message), message);
  }
  Handle<duckdb_result, duckdb_destroy_result> result;
  duckdb_execute_prepared_streaming(prepared.get(), result.address());
  connection.check(result.address());
  batch.columns.resize(columns.size());
  for (;;) {
    const Handle<duckdb_data_chunk, duckdb_destroy_data_chunk> chunk(duckdb_fetch_chunk(result.get()));
    if (chunk.get() == nullptr) break;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      add_cells(VectorReader(duckdb_data_chunk_get_vector(chunk.get(), i)), duckdb_data_chunk_get_size(chunk.get()),
                columns[i].type, batch.columns[i]);
    }
    sink(batch);
  }
  connection.check(result.address());
}

}  // namespace firn::engine::duck
