#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "types/type.h"
#include "types/value.h"

// Canonical JSON, the form of every VARIANT, OBJECT and ARRAY: no spaces, keys sorted, one spelling for each string
// and number. Beyond JSON it has `undefined` (SQL NULL in an array), `NaN` and `Infinity`. A number with an exponent
// is a FLOAT, and any other is exact. Except in `parse`, every argument that holds JSON must be canonical.
//
// A binary, a date or a time keeps its type as a *typed string*: `"\/`, a letter for the type, `;`, its text and `"`.
// Canonical JSON has no other use for the escape `\/`, and whatever scans JSON takes the whole for a string. In a
// TIMESTAMP_LTZ or _TZ the instant comes before the `;`, as digits that sort as it does.
namespace firn::json {

inline constexpr std::string_view kNull = "null";
inline constexpr std::string_view kUndefined = "undefined";
/// What starts a typed string, and the letters for BINARY to TIMESTAMP_TZ, in the order of TypeKind.
inline constexpr std::string_view kTypeMark = "\"\\/";
inline constexpr std::string_view kTypeLetters = "BDHNYZ";
/// The digits of an instant are its nanoseconds plus ten to the power of one less than this.
inline constexpr int kInstantDigits = 23;

/// Plain keys, each with its value's JSON.
using Members = std::vector<std::pair<std::string, std::string>>;

std::string string(std::string_view text);
std::string number(Int128 digits, int scale = 0);
std::string floating(double value);
std::string boolean(bool value);
/// `instant` is in nanoseconds since the epoch, and matters only to a TIMESTAMP_LTZ or _TZ.
std::string typed(TypeKind kind, std::string_view text, Int128 instant = 0);
std::string array(const std::vector<std::string>& elements);
std::string array_of_views(const std::vector<std::string_view>& elements);
/// Sorts the members. Throws if a key comes twice.
std::string object(Members members);

/// Reads JSON as leniently as Snowflake does. On failure returns nothing, and says why in `problem` if that is given.
/// With `allow_duplicates`, the last of several members with one key counts.
std::optional<std::string> parse(std::string_view text, std::string* problem = nullptr, bool allow_duplicates = false);

enum class Kind : std::uint8_t { Boolean, Integer, Decimal, Double, String, Object, Array, Null, Undefined, Typed };
Kind kind_of(std::string_view json);
/// The value must be a typed string.
TypeKind type_of(std::string_view json);
/// Returns what TYPEOF gives for the value.
std::string_view type_name(std::string_view json);
constexpr char letter_of(TypeKind kind) {
  return kTypeLetters.at(static_cast<std::size_t>(kind) - static_cast<std::size_t>(TypeKind::Binary));
}
/// Returns the JSON with ordinary strings in place of the typed ones. Users are shown nothing else.
std::string plain(std::string_view json);
/// Whether there is a TIMESTAMP_LTZ or _TZ anywhere in the value.
bool has_instant(std::string_view json);
/// Reduces each TIMESTAMP_LTZ or _TZ to its instant, so that two are equal whatever their offsets.
std::string by_instants(std::string_view json);

/// Returns the text of a string, and the plain JSON of anything else.
std::string unquote(std::string_view json);
/// Returns no elements unless the value is an array.
std::vector<std::string_view> elements(std::string_view json);
/// Returns no members unless the value is an object.
Members members(std::string_view json);
std::vector<std::pair<std::string, std::string_view>> member_views(std::string_view json);
std::optional<std::string_view> member(std::string_view json, std::string_view key);
/// Returns nothing for an `undefined` element.
std::optional<std::string_view> element(std::string_view json, std::size_t index);
/// A step of a path is a key or an index.
using Step = std::variant<std::string_view, std::size_t>;
/// These take a path such as `a.b[0]."c d"`. Both throw if it is malformed.
std::vector<Step> path_steps(std::string_view path);
std::optional<std::string_view> at_path(std::string_view json, std::string_view path);

/// Puts each element and member on a line of its own, as Snowflake shows a value. A width of zero gives `plain`.
/// An XML element is shown as XML.
std::string indented(std::string_view canonical, int width);

/// Returns bytes that sort as the values do: booleans, numbers by size, strings, typed strings by type, objects,
/// arrays, null.
std::string sort_key(std::string_view json);

}  // namespace firn::json
