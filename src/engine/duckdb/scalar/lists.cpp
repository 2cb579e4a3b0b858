#include "engine/duckdb/scalar/lists.h"

#include "engine/duckdb/scalar/register.h"
#include "types/json.h"

namespace firn::engine::duck {
namespace {

using MaybeText = std::optional<std::string_view>;

void to_list(duckdb_data_chunk input, duckdb_vector output) {
  const VectorReader arrays(duckdb_data_chunk_get_vector(input, 0));
  auto* lists = static_cast<duckdb_list_entry*>(duckdb_vector_get_data(output));
  std::vector<MaybeText> elements;
  for (idx_t row = 0; row < duckdb_data_chunk_get_size(input); ++row) {
    const idx_t start = elements.size();
    if (arrays.is_null(row)) {
      duckdb_vector_ensure_validity_writable(output);
      duckdb_validity_set_row_invalid(duckdb_vector_get_validity(output), row);
    } else {
      for (const std::string_view element : json::elements(arrays.text(row))) {
        elements.push_back(element == json::kUndefined ? MaybeText() : element);
      }
    }
    lists[row] = {start, elements.size() - start};
  }
  if (duckdb_list_vector_reserve(output, elements.size()) != DuckDBSuccess ||
      duckdb_list_vector_set_size(output, elements.size()) != DuckDBSuccess) {
    throw std::bad_alloc();
  }
  VectorWriter out(duckdb_list_vector_get_child(output));
  for (idx_t i = 0; i < elements.size(); ++i) kernels::adapt::write(out, i, elements[i]);
}

void from_list(duckdb_data_chunk input, duckdb_vector output) {
  duckdb_vector vector = duckdb_data_chunk_get_vector(input, 0);
  const VectorReader lists(vector);
  VectorWriter out(output);
  std::optional<VectorReader> items;
  std::vector<std::string_view> elements;
  for (idx_t row = 0; row < duckdb_data_chunk_get_size(input); ++row) {
    if (lists.is_null(row)) {
      out.set_null(row);
      continue;
    }
    if (!items) items.emplace(duckdb_list_vector_get_child(vector));
    const duckdb_list_entry list = static_cast<const duckdb_list_entry*>(duckdb_vector_get_data(vector))[row];
    elements.clear();
    for (idx_t i = 0; i < list.length; ++i) {
      elements.push_back(kernels::adapt::read<MaybeText>(*items, list.offset + i).value_or(json::kUndefined));
    }
    out.set_text(row, json::array_of_views(elements));
  }
}

}  // namespace

void run_to_list(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
  try {
    to_list(input, output);
  } catch (...) {
    report_failure(info);
  }
}

void run_from_list(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
  try {
    from_list(input, output);
  } catch (...) {
    report_failure(info);
  }
}

}  // namespace firn::engine::duck
