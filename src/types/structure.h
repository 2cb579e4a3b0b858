#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "types/type.h"

// The structured types: ARRAY(T), OBJECT(k T, ...) and MAP(K, V). Their values are canonical JSON in which each part
// has been converted to its type. SQL NULL is `undefined` in an array, and `null` in an object or a map.
namespace firn {

/// An array's element, an object's field, or a map's key or value. Only a field has a name.
struct TypePart {
  std::string name;
  Type type;
  bool nullable = true;
};

struct Structure {
  enum class Form : std::uint8_t { Array, Object, Map };

  Form form{};
  /// An array has one part, a map has its key and then its value, and an object has its fields in declared order.
  std::vector<TypePart> parts;

  /// Returns an array's element, or a map's value.
  [[nodiscard]] const TypePart& element() const { return parts.back(); }
  [[nodiscard]] const Type& map_key() const { return parts.front().type; }
  /// Returns null if the object has no such field.
  [[nodiscard]] const TypePart* field(std::string_view name) const;
  /// Returns the type as DESCRIBE shows it, such as `MAP(VARCHAR, NUMBER(38,0))`.
  [[nodiscard]] std::string text() const;
};

/// Returns the type that has this structure. Each distinct structure is kept until the process ends.
Type structured_type(const Structure& structure);
inline Type array_type(const Type& element) { return structured_type({Structure::Form::Array, {{"", element}}}); }
inline Type map_type(const Type& key, const Type& value) {
  return structured_type({Structure::Form::Map, {{"", key}, {"", value}}});
}

inline bool has_form(const Type& type, Structure::Form form) { return type.structure && type.structure->form == form; }
/// Returns ARRAY or OBJECT for a structured type, and any other type as it is.
constexpr Type without_structure(Type type) {
  type.structure = {};
  return type;
}
/// A map's key is a VARCHAR or a whole NUMBER.
constexpr bool is_map_key(const Type& type) {
  return type.kind == TypeKind::Varchar || (type.kind == TypeKind::Number && type.scale == 0);
}

/// These turn any type into text and back, so that a plan can pass it to a kernel.
std::string encoded_type(const Type& type);
Type decoded_type(std::string_view text);

}  // namespace firn
