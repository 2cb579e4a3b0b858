#pragma once

#include <optional>
#include <string>
#include <string_view>

// XML elements as canonical JSON, in Snowflake's form. An element is an object with these members:
//
//   "@"        its name
//   "@name"    an attribute
//   "$"        its content: one text or element, an array of several, or "" for none
//   "name"     the position in the content of the child with that name, or an array of the positions of several
namespace firn::xml {

/// Whether the value has the form of an element, with no member that the form does not explain.
bool is_element(std::string_view json);

/// Returns the element's child of this name. `instance` counts such children from 0.
std::optional<std::string_view> child(std::string_view element, std::string_view name, std::size_t instance);

/// Writes an element as XML, with its children on lines of their own unless `indent` is zero. Any other value is
/// wrapped in a `SnowflakeData` element.
std::string text(std::string_view json, int indent = 0);

}  // namespace firn::xml
