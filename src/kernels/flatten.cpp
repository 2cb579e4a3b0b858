#include "kernels/flatten.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "types/json.h"

namespace firn::kernels {
namespace {

using Mode = plan::Flatten::Mode;

std::string path_to(const std::string& path, const std::string& key) {
  const bool plain = !key.empty() && !is_ascii_digit(key.front()) && std::ranges::all_of(key, [](char c) {
    return is_ascii_letter(c) || is_ascii_digit(c) || c == '_';
  });
  if (!plain) return fmt::format("{}['{}']", path, key);
  return path.empty() ? key : path + '.' + key;
}

void expand(std::string_view container, const std::string& path, const plan::Flatten& options,
            std::vector<FlattenedRow>& rows) {
  const auto add = [&](const FlattenedRow& row) {
    rows.push_back(row);
    if (options.recursive) expand(row.element.value_or(""), row.path.value_or(""), options, rows);
  };
  if (options.mode != Mode::Object) {
    const std::vector<std::string_view> elements = json::elements(container);
    for (std::size_t i = 0; i < elements.size(); ++i) {
      if (elements[i] != json::kUndefined) add({{}, fmt::format("{}[{}]", path, i), i, elements[i], container});
    }
  }
  if (options.mode != Mode::Array) {
    for (const auto& [key, value] : json::member_views(container)) add({key, path_to(path, key), {}, value, container});
  }
}

}  // namespace

void flatten(std::optional<std::string_view> value, const plan::Flatten& options, std::vector<FlattenedRow>& rows) {
  const std::size_t start = rows.size();
  if (value) expand(*value, options.path, options, rows);
  if (options.outer && rows.size() == start)
    rows.push_back({.path = value ? std::optional(options.path) : std::nullopt, .container = value});
  for (std::size_t i = start; i < rows.size(); ++i) rows[i].ordinal = i - start;
}

}  // namespace firn::kernels
