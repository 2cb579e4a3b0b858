#include "engine/duckdb/exchange.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <limits>
#include <mutex>

#include "engine/duckdb/engine_type.h"
#include "engine/duckdb/scalar/register.h"
#include "engine/duckdb/scalar/scalar.h"
#include "engine/duckdb/scalar/vectors.h"

namespace firn::engine::duck {

namespace {

constexpr const char* kCollect = "firn_collect";
constexpr const char* kRows = "firn_rows";
constexpr const char* kAbsent = "firn_absent";

bool has_nanoseconds(const ColumnVector& times) {
  const auto is_fine = [](Int128 count) { return FineTime::of(count).nanos != 0; };
  const auto* wide = std::get_if<WideWords>(&times.values);
  return wide != nullptr ? std::ranges::any_of(*wide, is_fine) : std::ranges::any_of(times.words(), is_fine);
}

/// Returns the object whose address is in the chunk's first vector.
template <class T>
T& addressed_by(duckdb_data_chunk chunk) {
  return *std::bit_cast<T*>(static_cast<std::int64_t>(view_of(duckdb_data_chunk_get_vector(chunk, 0)).integer(0)));
}

/// Takes chunks from all of DuckDB's threads.
struct Collector {
  const plan::Columns& columns;
  const ChunkSink& sink;
  std::atomic<std::int64_t> rows{0};
  std::once_flag failed;
  std::exception_ptr failure;

  /// Returns false if the sink has thrown.
  bool take(duckdb_data_chunk chunk) {
    const std::size_t count = duckdb_data_chunk_get_size(chunk);
    std::vector<ColumnVector> read;
    read.reserve(columns.size());
    for (std::size_t i = 0; i < columns.size(); ++i)
      read.push_back(read_vector(duckdb_data_chunk_get_vector(chunk, i + 1), count, columns[i].type));
    rows += static_cast<std::int64_t>(count);
    try {
      sink(std::move(read), count);
      return true;
    } catch (...) {
      std::call_once(failed, [&] { failure = std::current_exception(); });
      return false;
    }
  }
};

void collect_chunk(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
  const std::size_t rows = duckdb_data_chunk_get_size(input);
  if (rows == 0) return;
  try {
    if (!addressed_by<Collector>(input).take(input)) duckdb_scalar_function_set_error(info, "stopped by its reader");
    std::memset(duckdb_vector_get_data(output), 0, rows);
  } catch (...) {
    report_failure(info);
  }
}

void test_absence(duckdb_function_info /*info*/, duckdb_data_chunk input, duckdb_vector output) {
  const std::size_t rows = duckdb_data_chunk_get_size(input);
  if (rows == 0) return;
  IdSet::Reader set(addressed_by<const IdSet>(input));
  const auto* ids = static_cast<const std::int64_t*>(duckdb_vector_get_data(duckdb_data_chunk_get_vector(input, 1)));
  auto* absent = static_cast<bool*>(duckdb_vector_get_data(output));
  for (std::size_t row = 0; row < rows; ++row) absent[row] = !set.contains(ids[row]);
}

/// A number or a time stays as narrow as its values allow.
OwnedType type_of(const Type& type, const ColumnVector& cells) {
  if (type.counts_nanoseconds() && !has_nanoseconds(cells)) return engine_type(Type::counter());
  if (type.kind != TypeKind::Number) return engine_type(type);
  const bool is_narrow = std::holds_alternative<Words>(cells.values);
  if (!is_narrow) return engine_type(Type::number(kMaxPrecision, type.scale));
  return engine_type(type.scale == 0 ? Type::counter() : type);
}

/// An offer's columns, made before any other thread reads them.
struct Bound {
  std::size_t rows = 0;
  std::vector<ColumnVectorRef> columns;
  std::vector<Type> types;
};

template <class T>
void destroy(void* object) {
  std::default_delete<T>()(static_cast<T*>(object));
}

void bind_rows(duckdb_bind_info info) {
  try {
    const OwnedHandle<duckdb_value, duckdb_destroy_value> address(duckdb_bind_get_parameter(info, 0));
    const Offer& offer = *std::bit_cast<const Offer*>(duckdb_get_int64(address.get()));
    auto bound = std::make_unique<Bound>(Bound{offer.rows.rows});
    const auto add = [&](const std::string& name, const Type& type, const ColumnVectorRef& cells) {
      duckdb_bind_add_result_column(info, name.c_str(), type_of(type, *cells).get());
      bound->columns.push_back(cells);
      bound->types.push_back(type);
    };
    for (std::size_t i = 0; i < offer.columns.size(); ++i)
      add(print_column(offer.columns[i].id), offer.columns[i].type, offer.rows.columns[i]);
    if (offer.columns.empty()) add("unused", Type::boolean(), share(ColumnVector::filled(false, {}, bound->rows)));
    duckdb_bind_set_cardinality(info, bound->rows, true);
    duckdb_bind_set_bind_data(info, bound.release(), destroy<Bound>);
  } catch (const std::exception& failure) {
    duckdb_bind_set_error(info, failure.what());
  }
}

void start_rows(duckdb_init_info info) {
  duckdb_init_set_init_data(info, std::make_unique<std::size_t>(0).release(), destroy<std::size_t>);
}

void write_count(VectorWriter& writer, std::size_t row, const Type& type, Int128 count) {
  if (type.counts_nanoseconds()) return writer.set_time(row, FineTime::of(count));
  if (writer.integer_size() == 0) return writer.set_boolean(row, count != 0);
  writer.set_integer(row, count);
}

void write_cells(const ColumnVector& cells, const Type& type, std::size_t start, std::size_t rows,
                 duckdb_vector vector) {
  VectorWriter writer(vector);
  std::visit(
      [&]<class Values>(const Values& values) {
        constexpr std::size_t kSize = sizeof values.front();
        const bool same_form = writer.integer_size() == kSize && !type.counts_nanoseconds();
        if (std::is_same_v<Values, Strings> || type.kind == TypeKind::Float || same_form) {
          std::memcpy(duckdb_vector_get_data(vector), &values[start], rows * kSize);
        } else if constexpr (!std::is_same_v<Values, Strings>) {
          for (std::size_t row = 0; row < rows; ++row) write_count(writer, row, type, values[start + row]);
        }
      },
      cells.values);
  for (std::size_t row = 0; row < rows && !cells.nulls.empty(); ++row) {
    if (cells.nulls[start + row] != 0) writer.set_null(row);
  }
}

void read_rows(duckdb_function_info info, duckdb_data_chunk output) {
  const auto& bound = *static_cast<const Bound*>(duckdb_function_get_bind_data(info));
  auto& done = *static_cast<std::size_t*>(duckdb_function_get_init_data(info));
  const std::size_t rows = std::min<std::size_t>(duckdb_vector_size(), bound.rows - done);
  try {
    for (std::size_t i = 0; i < bound.columns.size() && rows > 0; ++i)
      write_cells(*bound.columns[i], bound.types[i], done, rows, duckdb_data_chunk_get_vector(output, i));
    done += rows;
    duckdb_data_chunk_set_size(output, rows);
  } catch (...) {
    report_failure(info, {}, duckdb_function_set_error);
  }
}

}  // namespace

void register_exchange(duckdb_connection connection) {
  const OwnedHandle<duckdb_scalar_function, duckdb_destroy_scalar_function> sink(duckdb_create_scalar_function());
  duckdb_scalar_function_set_name(sink.get(), kCollect);
  duckdb_scalar_function_set_varargs(sink.get(), plain_type(DUCKDB_TYPE_ANY).get());
  duckdb_scalar_function_set_return_type(sink.get(), plain_type(DUCKDB_TYPE_BOOLEAN).get());
  duckdb_scalar_function_set_special_handling(sink.get());
  duckdb_scalar_function_set_volatile(sink.get());
  duckdb_scalar_function_set_function(sink.get(), collect_chunk);

  const OwnedHandle<duckdb_scalar_function, duckdb_destroy_scalar_function> absence(duckdb_create_scalar_function());
  duckdb_scalar_function_set_name(absence.get(), kAbsent);
  duckdb_scalar_function_add_parameter(absence.get(), plain_type(DUCKDB_TYPE_BIGINT).get());
  duckdb_scalar_function_add_parameter(absence.get(), plain_type(DUCKDB_TYPE_BIGINT).get());
  duckdb_scalar_function_set_return_type(absence.get(), plain_type(DUCKDB_TYPE_BOOLEAN).get());
  duckdb_scalar_function_set_function(absence.get(), test_absence);

  const OwnedHandle<duckdb_table_function, duckdb_destroy_table_function> source(duckdb_create_table_function());
  duckdb_table_function_set_name(source.get(), kRows);
  duckdb_table_function_add_parameter(source.get(), plain_type(DUCKDB_TYPE_BIGINT).get());
  duckdb_table_function_set_bind(source.get(), bind_rows);
  duckdb_table_function_set_init(source.get(), start_rows);
  duckdb_table_function_set_function(source.get(), read_rows);

  if (duckdb_register_scalar_function(connection, sink.get()) != DuckDBSuccess ||
      duckdb_register_scalar_function(connection, absence.get()) != DuckDBSuccess ||
      duckdb_register_table_function(connection, source.get()) != DuckDBSuccess) {
    throw internal_error("The storage engine refused a function.");
  }
}

void collect(Connection& connection, const std::string& select, const plan::Columns& columns, const ChunkSink& sink) {
  Collector collector{columns, sink};
  std::string arguments = std::to_string(std::bit_cast<std::int64_t>(&collector));
  for (const plan::Column& column : columns) arguments += ',' + print_column(column.id);
  std::int64_t rows = 0;
  try {
    // The rows are not fetched as a result, which DuckDB would copy twice and hand to one thread.
    rows = connection.number(fmt::format("SELECT count({}({})) FROM ({})", kCollect, arguments, select));
  } catch (const Failure&) {
    if (collector.failure) std::rethrow_exception(collector.failure);
    throw;
  }
  if (collector.rows != rows) throw internal_error("Rows were lost on their way from the engine.");
}

std::string print_absence(std::string_view column, const IdSet& ids) {
  return fmt::format("{}({},{})", kAbsent, std::bit_cast<std::int64_t>(&ids), column);
}

std::string Offer::item() const { return fmt::format("{}({})", kRows, std::bit_cast<std::int64_t>(this)); }

}  // namespace firn::engine::duck
