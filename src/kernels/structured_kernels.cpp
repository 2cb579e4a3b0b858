// Casts to structured types, and the functions of maps that those of objects do not serve.

#include "base/error.h"
#include "kernels/kernel.h"
#include "types/json.h"
#include "types/structure.h"
#include "types/structured_cast.h"

namespace firn::kernels {
namespace {

using plan::Function;

void run_structured_cast(Arguments args, ColumnWriter& out, std::size_t count) {
  if (count == 0) return;
  const Conversion conversion{decoded_type(args[3].text(0)), decoded_type(args[4].text(0)), args[1].text(0)};
  const auto match = static_cast<FieldMatch>(args[5].integer(0));
  try {
    for (std::size_t row = 0; row < count; ++row) {
      adapt::write(out, row,
                   args[0].is_null(row) ? std::nullopt : cast_to_structured(args[0].text(row), conversion, match));
    }
  } catch (const Error& error) {
    throw Error(error.code(), std::string(args[2].text(0)) + error.what());
  }
}

std::string map_concat(std::string_view first, std::string_view second) {
  const json::Members later = json::members(second);
  std::map<std::string, std::string> all(later.begin(), later.end());
  for (const auto& [key, value] : json::member_views(first)) all.try_emplace(key, value);
  return json::object({all.begin(), all.end()});
}

std::string map_entries(std::string_view map) {
  std::vector<std::string> entries;
  for (const auto& [key, value] : json::members(map))
    entries.push_back(json::object({{"key", json::string(key)}, {"value", value}}));
  return json::array(entries);
}

}  // namespace

Kernels structured_kernels() {
  return {{kernel_name(Function::StructuredCast), Kernel::Result::Text, 6, run_structured_cast},
          kernel(Function::MapConcat, map_concat),
          kernel(Function::MapEntries, map_entries)};
}

}  // namespace firn::kernels
