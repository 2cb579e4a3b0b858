#include "engine/duckdb/feed.h"

#include <fmt/core.h>

#include <bit>

#include "engine/duckdb/engine_type.h"
#include "engine/duckdb/scalar/register.h"
#include "engine/duckdb/scalar/vectors.h"

namespace firn::engine::duck {
namespace {

constexpr const char* kFunction = "firn_feed";

/// The file is opened at the first read, since DuckDB starts all the scans of a union together.
struct Reading {
  plan::Feed::Next next;
  bool finished = false;
};

// The argument is the feed's address. Only the printer writes SQL, so it is never anything else.
void bind(duckdb_bind_info info) {
  const OwnedHandle<duckdb_value, duckdb_destroy_value> address(duckdb_bind_get_parameter(info, 0));
  auto* feed = std::bit_cast<plan::Feed*>(duckdb_get_int64(address.get()));
  for (std::size_t i = 0; i < feed->types.size(); ++i) {
    duckdb_bind_add_result_column(info, fmt::format("f{}", i).c_str(), engine_type(feed->types[i]).get());
  }
  duckdb_bind_set_bind_data(info, feed, nullptr);
}

void start(duckdb_init_info info) {
  duckdb_init_set_init_data(info, std::make_unique<Reading>().release(),
                            [](void* data) { std::default_delete<Reading>()(static_cast<Reading*>(data)); });
}

idx_t fill(const plan::Feed& feed, Reading& reading, duckdb_data_chunk output) {
  if (reading.finished) return 0;
  if (!reading.next) reading.next = feed.open();
  std::vector<VectorWriter> columns;
  for (idx_t i = 0; i < feed.types.size(); ++i) columns.emplace_back(duckdb_data_chunk_get_vector(output, i));
  Row row(columns.size());
  const idx_t most = duckdb_vector_size();
  for (idx_t count = 0; count < most; ++count) {
    if (!reading.next(row)) {
      reading = {.finished = true};
      return count;
    }
    for (std::size_t i = 0; i < columns.size(); ++i) columns[i].set(count, feed.types[i], row[i]);
  }
  return most;
}

void read(duckdb_function_info info, duckdb_data_chunk output) {
  try {
    const auto& feed = *static_cast<const plan::Feed*>(duckdb_function_get_bind_data(info));
    duckdb_data_chunk_set_size(output, fill(feed, *static_cast<Reading*>(duckdb_function_get_init_data(info)), output));
  } catch (...) {
    report_failure(info, {}, duckdb_function_set_error);
  }
}

}  // namespace

void register_feed(duckdb_connection connection) {
  const OwnedHandle<duckdb_table_function, duckdb_destroy_table_function> function(duckdb_create_table_function());
  duckdb_table_function_set_name(function.get(), kFunction);
  duckdb_table_function_add_parameter(function.get(), engine_type(Type::counter()).get());
  duckdb_table_function_set_bind(function.get(), bind);
  duckdb_table_function_set_init(function.get(), start);
  duckdb_table_function_set_function(function.get(), read);
  if (duckdb_register_table_function(connection, function.get()) != DuckDBSuccess) {
    throw internal_error("The storage engine refused a function.");
  }
}

std::string print_feed(const plan::Feed& feed) {
  return fmt::format("{}({})", kFunction, std::bit_cast<std::int64_t>(&feed));
}

}  // namespace firn::engine::duck
