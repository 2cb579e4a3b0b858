#include "engine/duckdb/scalar/flatten.h"

#include <fmt/core.h>

#include <array>
#include <map>

#include "engine/duckdb/scalar/register.h"
#include "engine/duckdb/scalar/scalar.h"
#include "kernels/flatten.h"

namespace firn::engine::duck {
namespace {

using plan::Flatten;
using Text = std::optional<std::string_view>;

using Entry = kernels::FlattenedRow;

void write_entries(const std::vector<Entry>& entries, duckdb_vector list) {
  if (duckdb_list_vector_reserve(list, entries.size()) != DuckDBSuccess ||
      duckdb_list_vector_set_size(list, entries.size()) != DuckDBSuccess) {
    throw std::bad_alloc();
  }
  std::vector<VectorWriter> parts;
  for (idx_t part = 0; part < Flatten::PartCount; ++part) {
    parts.emplace_back(duckdb_struct_vector_get_child(duckdb_list_vector_get_child(list), part));
  }
  // A copy of its container for each element would take quadratic room.
  std::map<const char*, idx_t> containers;
  for (idx_t row = 0; row < entries.size(); ++row) {
    const Entry& entry = entries[row];
    kernels::adapt::write(parts[Flatten::Key], row, entry.key);
    kernels::adapt::write(parts[Flatten::Path], row, entry.path);
    kernels::adapt::write(parts[Flatten::Index], row, std::optional<std::int64_t>(entry.index));
    kernels::adapt::write(parts[Flatten::Element], row, entry.element);
    parts[Flatten::Ordinal].set_integer(row, entry.ordinal);
    if (!entry.container) {
      parts[Flatten::This].set_null(row);
    } else if (const auto [first, added] = containers.emplace(entry.container->begin(), row); added) {
      parts[Flatten::This].set_text(row, *entry.container);
    } else {
      parts[Flatten::This].share_text(row, first->second);
    }
  }
}

void flatten_rows(duckdb_data_chunk input, duckdb_vector output) {
  const auto argument = [&](idx_t index) { return VectorReader(duckdb_data_chunk_get_vector(input, index)); };
  const idx_t count = duckdb_data_chunk_get_size(input);
  if (count == 0) return;
  const VectorReader values = argument(0);
  const Flatten options{.path = std::string(argument(1).text(0)),
                        .outer = argument(2).boolean(0),
                        .recursive = argument(3).boolean(0),
                        .mode = static_cast<Flatten::Mode>(argument(4).integer(0))};
  std::vector<Entry> entries;
  auto* lists = static_cast<duckdb_list_entry*>(duckdb_vector_get_data(output));
  for (idx_t row = 0; row < count; ++row) {
    const idx_t start = entries.size();
    kernels::flatten(kernels::adapt::read<Text>(values, row), options, entries);
    lists[row] = {start, entries.size() - start};
  }
  write_entries(entries, output);
}

}  // namespace

OwnedType flatten_result_type() {
  const OwnedType text(duckdb_create_logical_type(DUCKDB_TYPE_VARCHAR));
  const OwnedType number(duckdb_create_logical_type(DUCKDB_TYPE_BIGINT));
  std::array types{text.get(), text.get(), number.get(), text.get(), text.get(), number.get()};
  std::array names{"p0", "p1", "p2", "p3", "p4", "p5"};
  const OwnedType entry(duckdb_create_struct_type(types.data(), names.data(), types.size()));
  return OwnedType(duckdb_create_list_type(entry.get()));
}

void run_flatten(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
  try {
    flatten_rows(input, output);
  } catch (...) {
    report_failure(info);
  }
}

std::string print_flatten(const Flatten& flatten) {
  return fmt::format("{}({},{},{},{},{})", kFlattenFunction, print_column(flatten.value.id), print_string(flatten.path),
                     flatten.outer, flatten.recursive, static_cast<int>(flatten.mode));
}

}  // namespace firn::engine::duck
