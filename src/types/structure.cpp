#include "types/structure.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "base/join.h"
#include "base/strings.h"
#include "types/json.h"

namespace firn {
namespace {

std::string encoded_structure(const Structure& structure) {
  std::vector<std::string> items{json::number(static_cast<int>(structure.form))};
  for (const TypePart& part : structure.parts)
    items.push_back(json::array({json::string(part.name), encoded_type(part.type), json::boolean(part.nullable)}));
  return json::array(items);
}

int whole_number(std::string_view digits) { return std::stoi(std::string(digits)); }

std::string field_name_text(const std::string& name) {
  const auto is_plain = [](char c) { return is_ascii_letter(c) || is_ascii_digit(c) || c == '_'; };
  if (!name.empty() && !is_ascii_digit(name.front()) && std::ranges::all_of(name, is_plain)) return name;
  return '"' + join_text(split_text(name, "\""), "\"\"") + '"';
}

}  // namespace

std::string StructureRef::encoded() const { return pointer != nullptr ? encoded_structure(*pointer) : ""; }

StructureRef StructureRef::decoded(std::string_view text) {
  const std::vector<std::string_view> items = json::elements(text);
  if (items.empty()) return {};
  Structure structure{static_cast<Structure::Form>(whole_number(items.front()))};
  for (std::size_t i = 1; i < items.size(); ++i) {
    const std::vector<std::string_view> part = json::elements(items[i]);
    structure.parts.push_back({json::unquote(part.at(0)), decoded_type(part.at(1)), part.at(2) == "true"});
  }
  return structured_type(structure).structure;
}

const TypePart* Structure::field(std::string_view name) const {
  const auto found = std::ranges::find(parts, name, &TypePart::name);
  return found == parts.end() ? nullptr : &*found;
}

std::string Structure::text() const {
  constexpr std::array kNames{"ARRAY", "OBJECT", "MAP"};
  const auto part_text = [&](const TypePart& part) {
    return fmt::format("{}{}{}", form == Form::Object ? field_name_text(part.name) + ' ' : "",
                       part.type == Type::varchar() ? "VARCHAR" : to_string(part.type),
                       part.nullable ? "" : " NOT NULL");
  };
  return fmt::format("{}({})", kNames.at(static_cast<std::size_t>(form)), join_text(parts, ", ", part_text));
}

Type structured_type(const Structure& structure) {
  static std::mutex mutex;
  static std::map<std::string, Structure> known;
  Type type = structure.form == Structure::Form::Array ? Type::array() : Type::object();
  std::string key = encoded_structure(structure);
  const std::scoped_lock lock(mutex);
  type.structure = {&known.try_emplace(std::move(key), structure).first->second};
  return type;
}

std::string encoded_type(const Type& type) {
  return fmt::format("[{},{},{},{},{}]", static_cast<int>(type.kind), type.precision, type.scale, type.length,
                     type.structure ? type.structure.encoded() : "[]");
}

Type decoded_type(std::string_view text) {
  const std::vector<std::string_view> items = json::elements(text);
  return {static_cast<TypeKind>(whole_number(items.at(0))), whole_number(items.at(1)), whole_number(items.at(2)),
          whole_number(items.at(3)), StructureRef::decoded(items.at(4))};
}

}  // namespace firn
