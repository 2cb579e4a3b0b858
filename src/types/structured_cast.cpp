#include "types/structured_cast.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "types/json.h"
#include "types/structure.h"
#include "types/value_text.h"

namespace firn {
namespace {

using Form = Structure::Form;

/// Returns the field of a structured object from which `to`'s field at `index` takes its value, or null if it has none.
const TypePart* source_field(const Type& from, const Type& to, std::size_t index, FieldMatch match) {
  if (match != FieldMatch::ByPosition) return from.structure->field(to.structure->parts[index].name);
  return index < from.structure->parts.size() ? &from.structure->parts[index] : nullptr;
}

bool part_casts(const Type& from, const Type& to, FieldMatch match) {
  return to.structure ? casts_to_structured(from, to, match) : is_convertible(from.kind, to.kind);
}

bool fields_cast(const Type& from, const Type& to, FieldMatch match) {
  std::size_t paired = 0;
  for (std::size_t i = 0; i < to.structure->parts.size(); ++i) {
    const TypePart& field = to.structure->parts[i];
    const TypePart* source = source_field(from, to, i, match);
    if (source == nullptr && match == FieldMatch::Adding && field.nullable) continue;
    if (source == nullptr || !part_casts(source->type, field.type, match)) return false;
    ++paired;
  }
  return paired == from.structure->parts.size();
}

/// Returns the type of the element, or of the member with this key.
Type part_type(const Type& whole, std::string_view key = {}) {
  if (!whole.structure) return Type::variant();
  const TypePart* part = has_form(whole, Form::Object) ? whole.structure->field(key) : &whole.structure->element();
  return part != nullptr ? part->type : Type::variant();
}

Error mismatch(const Type& to, std::string_view problem) {
  return {errc::kBadVariant, fmt::format("Failed to cast a value to {}: {}", to_string(to), problem)};
}

class StructuredCast {
 public:
  StructuredCast(std::string_view time_zone, FieldMatch match) : time_zone_(time_zone), match_(match) {}

  [[nodiscard]] std::optional<std::string> whole(std::string_view json, const Type& from, const Type& to) const {
    if (json == json::kNull) return std::nullopt;
    const bool is_array = to.kind == TypeKind::Array;
    if (json::kind_of(json) != (is_array ? json::Kind::Array : json::Kind::Object))
      throw mismatch(to, is_array ? "it is not an array" : "it is not an object");
    if (is_array) return array(json, from, to);
    return has_form(to, Form::Map) ? map(json, from, to) : object(json, from, to);
  }

 private:
  [[nodiscard]] Value converted(const Value& value, const Type& from, const Type& to) const {
    const Conversion conversion{from, to, time_zone_};
    std::optional<Value> result = convert(value, conversion);
    if (!result) throw conversion_error(value, conversion);
    return *std::move(result);
  }

  /// Returns the JSON of a part, or nothing for SQL NULL.
  [[nodiscard]] std::optional<std::string> part(std::string_view json, const Type& from, const Type& to) const {
    if (json == json::kUndefined || (json == json::kNull && from.kind != TypeKind::Variant)) return std::nullopt;
    if (to.structure) return whole(json, from, to);
    if (from == to || to.kind == TypeKind::Variant) return std::string(json);
    Value value = std::string(json);
    if (!from.is_semi_structured()) value = converted(value, Type::variant(), from);
    value = converted(value, from, to);
    return is_null(value) ? std::nullopt : std::optional(variant_of(value, to, time_zone_));
  }

  [[nodiscard]] std::string checked_part(std::string_view json, const Type& from, const TypePart& to,
                                         const Type& container) const {
    if (std::optional<std::string> result = part(json, from, to.type)) return *std::move(result);
    if (!to.nullable) throw mismatch(container, "it has a NULL where the type says NOT NULL");
    return std::string(container.kind == TypeKind::Array ? json::kUndefined : json::kNull);
  }

  [[nodiscard]] std::string array(std::string_view json, const Type& from, const Type& to) const {
    std::vector<std::string> elements;
    for (const std::string_view element : json::elements(json))
      elements.push_back(checked_part(element, part_type(from), to.structure->element(), to));
    return json::array(elements);
  }

  [[nodiscard]] std::string map(std::string_view json, const Type& from, const Type& to) const {
    const Type& key_type = to.structure->map_key();
    json::Members members;
    for (const auto& [key, value] : json::member_views(json)) {
      members.emplace_back(value_text(converted(key, Type::varchar(), key_type), key_type, time_zone_),
                           checked_part(value, part_type(from, key), to.structure->element(), to));
    }
    return json::object(std::move(members));
  }

  [[nodiscard]] std::string object(std::string_view json, const Type& from, const Type& to) const {
    json::Members members;
    std::size_t taken = 0;
    for (const TypePart& field : to.structure->parts) {
      const TypePart* source = has_form(from, Form::Object) ? source_field(from, to, members.size(), match_) : &field;
      const auto value = source != nullptr ? json::member(json, source->name) : std::nullopt;
      if (source != nullptr && !value) throw mismatch(to, fmt::format("it lacks the key '{}'", field.name));
      if (value) ++taken;
      const Type type = source != nullptr ? part_type(from, source->name) : field.type;
      members.emplace_back(field.name, checked_part(value.value_or(json::kUndefined), type, field, to));
    }
    if (taken != json::member_views(json).size()) throw mismatch(to, "it has a key that the type lacks");
    return json::object(std::move(members));
  }

  std::string_view time_zone_;
  FieldMatch match_;
};

}  // namespace

bool casts_to_structured(const Type& from, const Type& to, FieldMatch match) {
  if (from.kind == TypeKind::Null || from.kind == TypeKind::Variant) return true;
  if (from.kind != to.kind) return false;
  if (!from.structure) return true;
  if (has_form(from, Form::Object) && has_form(to, Form::Object)) return fields_cast(from, to, match);
  if (has_form(from, Form::Object)) {
    return std::ranges::all_of(from.structure->parts, [&](const TypePart& field) {
      return part_casts(field.type, to.structure->element().type, match);
    });
  }
  if (!has_form(to, Form::Object)) return part_casts(part_type(from), part_type(to), match);
  return std::ranges::all_of(to.structure->parts,
                             [&](const TypePart& field) { return part_casts(part_type(from), field.type, match); });
}

std::optional<std::string> cast_to_structured(std::string_view json, const Conversion& conversion, FieldMatch match) {
  return StructuredCast(conversion.time_zone, match).whole(json, conversion.from, conversion.to);
}

}  // namespace firn
