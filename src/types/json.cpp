#include "types/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/join.h"
#include "base/strings.h"
#include "types/decimal.h"
#include "types/value_limits.h"
#include "types/value_text.h"
#include "types/xml.h"

namespace firn::json {
namespace {

constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";
constexpr std::string_view kEscapeLetters = "\"\\bfnrt";

/// Returns the position just after the string that opens at `start`.
std::size_t string_end(std::string_view json, std::size_t start) {
  std::size_t i = start + 1;
  while (i < json.size() && json[i] != '"') i += json[i] == '\\' ? 2U : 1U;
  return i + 1;
}

/// Walks the elements of an array, or the keys and values of an object by turns.
class Items {
 public:
  Items(std::string_view json, char opener) {
    if (json.starts_with(opener)) rest_ = json.substr(1, json.size() - 2);
  }
  [[nodiscard]] bool done() const { return rest_.empty(); }
  std::string_view next() {
    std::size_t end = 0;
    for (int depth = 0; end < rest_.size();) {
      const char c = rest_[end];
      if (depth == 0 && (c == ',' || c == ':')) break;
      if (c == '[' || c == '{') ++depth;
      if (c == ']' || c == '}') --depth;
      end = c == '"' ? string_end(rest_, end) : end + 1;
    }
    const std::string_view item = rest_.substr(0, end);
    rest_.remove_prefix(std::min(end + 1, rest_.size()));
    return item;
  }

 private:
  std::string_view rest_;
};

/// Throws if an array or object that was just built is too deep for the functions that recurse over it.
std::string checked(std::string json) {
  if (json.size() / 2 <= kDeepestJson) return json;
  int depth = 0;
  for (std::size_t i = 0; i < json.size(); i = json[i] == '"' ? string_end(json, i) : i + 1) {
    if (json[i] == ']' || json[i] == '}') --depth;
    if ((json[i] == '[' || json[i] == '{') && ++depth > kDeepestJson) {
      throw Error(errc::kBadJson, fmt::format("The value is nested too deeply: the most is {} levels", kDeepestJson));
    }
  }
  return json;
}

template <class Text>
std::string array_of(const std::vector<Text>& elements) {
  Int128 size = 1;
  for (const Text& element : elements) size += element.size() + 1;
  require_room(size);
  return checked("[" + join_text(elements, ",") + "]");
}

bool needs_escape(char c) { return c == '"' || c == '\\' || static_cast<unsigned char>(c) < 0x20; }

/// Returns a sign class, then the exponent and the digits, inverted for a negative number.
void append_number_key(std::string& key, std::string_view json) {
  const bool negative = json.starts_with('-');
  if (json == "NaN" || json.ends_with("Infinity")) {
    key += json == "NaN" ? '6' : "51"[negative ? 1 : 0];
    return;
  }
  // A FLOAT's shortest digits are those of the NUMBER that it equals.
  const std::string text =
      kind_of(json) == Kind::Double ? fmt::format("{}", parse_float(json).value_or(0)) : std::string(json);
  const std::size_t e = text.find('e');
  std::string digits = text.substr(0, e).substr(negative ? 1 : 0);
  int exponent = static_cast<int>(std::min(digits.find('.'), digits.size()));
  if (e != std::string::npos) exponent += std::stoi(text.substr(e + 1));
  std::erase(digits, '.');
  const std::size_t first = digits.find_first_not_of('0');
  if (first == std::string::npos) {
    key += '3';
    return;
  }
  key += negative ? '2' : '4';
  const std::string size = fmt::format("{:04}{}!", exponent - static_cast<int>(first) + 5000,
                                       digits.substr(first, digits.find_last_not_of('0') - first + 1));
  for (const char c : size) key += negative ? static_cast<char>(0x7F - c) : c;
}

void append_key(std::string& key, std::string_view json) {
  switch (kind_of(json)) {
    case Kind::Boolean:
      key += json == "true" ? "At" : "Af";
      break;
    case Kind::Integer:
    case Kind::Decimal:
    case Kind::Double:
      append_number_key(key += 'B', json);
      break;
    case Kind::String:
      key += 'C' + unquote(json) + '\0';
      break;
    case Kind::Typed: {
      const TypeKind type = type_of(json);
      key += {'D', letter_of(type == TypeKind::TimestampLtz ? TypeKind::TimestampTz : type)};
      // The closing quote sorts below every digit, as the end of a shorter fraction must.
      key += json.substr(kTypeMark.size() + 1);
      key += letter_of(type);
      break;
    }
    case Kind::Object:
    case Kind::Array:
      key += json.front() == '{' ? 'E' : 'F';
      for (Items items(json, json.front()); !items.done();) append_key(key, items.next());
      key += '\0';
      break;
    case Kind::Null:
      key += 'G';
      break;
    case Kind::Undefined:
      key += 'H';
      break;
  }
}

bool is_instant(char letter) {
  return letter == letter_of(TypeKind::TimestampLtz) || letter == letter_of(TypeKind::TimestampTz);
}

/// Gives `replace` each typed string, with its quotes, and puts what it returns in its place.
template <class Replace>
std::string with_typed_strings(std::string_view json, Replace replace) {
  std::string result;
  for (std::size_t at = json.find(kTypeMark); at != std::string_view::npos; at = json.find(kTypeMark)) {
    const std::size_t end = string_end(json, at);
    result.append(json.substr(0, at)).append(replace(json.substr(at, end - at)));
    json.remove_prefix(end);
  }
  return result.append(json);
}

/// Removes one step from the front of `path`, which is the end of `whole`.
Step take_step(std::string_view& path, std::string_view whole) {
  const auto malformed = [&] { return Error(errc::kBadPath, fmt::format("Invalid extraction path '{}'", whole)); };
  const auto until = [&](std::string_view closer, std::size_t skipped) {
    const std::size_t end = path.find(closer, skipped);
    if (end == std::string_view::npos) throw malformed();
    const std::string_view inner = path.substr(skipped, end - skipped);
    path.remove_prefix(end + closer.size());
    return inner;
  };
  if (path.starts_with("['")) return until("']", 2);
  if (path.starts_with("[\"")) return until("\"]", 2);
  if (path.starts_with('[')) {
    const std::string_view digits = until("]", 1);
    std::size_t index = 0;
    if (digits.empty() || std::from_chars(digits.begin(), digits.end(), index).ptr != digits.end()) throw malformed();
    return index;
  }
  if (path.starts_with('.') || path.starts_with(':')) path.remove_prefix(1);
  if (path.starts_with('"')) return until("\"", 1);
  const std::string_view key = path.substr(0, path.find_first_of(".:["));
  if (key.empty()) throw malformed();
  path.remove_prefix(key.size());
  return key;
}

}  // namespace

std::string string(std::string_view text) {
  std::string json = "\"";
  json.reserve(text.size() + 2);
  for (const char c : text) {
    if (!needs_escape(c)) {
      json += c;
    } else if (const std::size_t known = kEscaped.find(c); known != std::string_view::npos) {
      json += {'\\', kEscapeLetters[known]};
    } else {
      json += fmt::format("\\u{:04X}", static_cast<int>(c));
    }
  }
  json += '"';
  return json;
}

std::string number(Int128 digits, int scale) {
  for (; scale > 0 && digits % 10 == 0; --scale) digits /= 10;
  return number_text(digits, scale);
}

std::string floating(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  std::string text = fmt::format("{:.15e}", value + 0.0);
  return parse_float(text) == value ? text : fmt::format("{:.16e}", value);
}

std::string boolean(bool value) { return value ? "true" : "false"; }

std::string typed(TypeKind kind, std::string_view text, Int128 instant) {
  const char letter = letter_of(kind);
  const std::string digits =
      is_instant(letter) ? fmt::format("{:0{}}", instant + power_of_ten(kInstantDigits - 1), kInstantDigits) : "";
  return fmt::format("{}{}{};{}\"", kTypeMark, letter, digits, text);
}

std::string array(const std::vector<std::string>& elements) { return array_of(elements); }

std::string array_of_views(const std::vector<std::string_view>& elements) { return array_of(elements); }

std::string object(Members members) {
  const auto key = &Members::value_type::first;
  std::ranges::sort(members, {}, key);
  if (const auto twice = std::ranges::adjacent_find(members, {}, key); twice != members.end()) {
    throw Error(errc::kDuplicateKey, fmt::format("Duplicate field key '{}'", twice->first));
  }
  std::string json =
      "{" + join_text(members, ",", [](const auto& m) { return string(m.first) + ':' + m.second; }) + "}";
  require_room(json.size());
  return checked(std::move(json));
}

Kind kind_of(std::string_view json) {
  switch (json.empty() ? 'u' : json.front()) {
    case '"':
      return json.starts_with(kTypeMark) ? Kind::Typed : Kind::String;
    case '{':
      return Kind::Object;
    case '[':
      return Kind::Array;
    case 't':
    case 'f':
      return Kind::Boolean;
    case 'n':
      return Kind::Null;
    case 'u':
      return Kind::Undefined;
    default:
      break;
  }
  if (json.find_first_of("eNI") != std::string_view::npos) return Kind::Double;
  return json.find('.') == std::string_view::npos ? Kind::Integer : Kind::Decimal;
}

TypeKind type_of(std::string_view json) {
  return static_cast<TypeKind>(static_cast<std::size_t>(TypeKind::Binary) +
                               kTypeLetters.find(json.at(kTypeMark.size())));
}

std::string_view type_name(std::string_view json) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"BOOLEAN", "INTEGER", "DECIMAL", "DOUBLE", "VARCHAR", "OBJECT", "ARRAY", "NULL_VALUE", "NULL_VALUE"});
  constexpr auto kTyped =
      std::to_array<std::string_view>({"BINARY", "DATE", "TIME", "TIMESTAMP_NTZ", "TIMESTAMP_LTZ", "TIMESTAMP_TZ"});
  const Kind kind = kind_of(json);
  return kind == Kind::Typed ? kTyped.at(kTypeLetters.find(letter_of(type_of(json))))
                             : kNames.at(static_cast<std::size_t>(kind));
}

std::string plain(std::string_view json) {
  return with_typed_strings(json,
                            [](std::string_view one) { return '"' + std::string(one.substr(one.find(';') + 1)); });
}

bool has_instant(std::string_view json) {
  for (std::size_t at = json.find(kTypeMark); at != std::string_view::npos; at = json.find(kTypeMark, at + 1)) {
    if (is_instant(json.at(at + kTypeMark.size()))) return true;
  }
  return false;
}

std::string by_instants(std::string_view json) {
  return with_typed_strings(json, [](std::string_view one) {
    if (!is_instant(one.at(kTypeMark.size()))) return std::string(one);
    return fmt::format("{}{}{};\"", kTypeMark, letter_of(TypeKind::TimestampTz),
                       one.substr(kTypeMark.size() + 1, kInstantDigits));
  });
}

std::string unquote(std::string_view json) {
  if (!json.starts_with('"')) return plain(json);
  std::string_view rest = json.substr(1, json.size() - 2);
  if (json.starts_with(kTypeMark)) return std::string(rest.substr(rest.find(';') + 1));
  std::string text;
  for (std::size_t at = rest.find('\\'); at != std::string_view::npos; at = rest.find('\\')) {
    text += rest.substr(0, at);
    const std::size_t known = kEscapeLetters.find(rest.at(at + 1));
    const bool short_form = known != std::string_view::npos;
    text += short_form ? std::string(1, kEscaped[known]) : hex_decode(rest.substr(at + 4, 2)).value_or("");
    rest = rest.substr(at + (short_form ? 2 : 6));
  }
  text += rest;
  return text;
}

std::vector<std::string_view> elements(std::string_view json) {
  std::vector<std::string_view> found;
  for (Items items(json, '['); !items.done();) found.push_back(items.next());
  return found;
}

Members members(std::string_view json) {
  const auto views = member_views(json);
  return {views.begin(), views.end()};
}

std::vector<std::pair<std::string, std::string_view>> member_views(std::string_view json) {
  std::vector<std::pair<std::string, std::string_view>> found;
  for (Items items(json, '{'); !items.done();) {
    std::string key = unquote(items.next());
    found.emplace_back(std::move(key), items.next());
  }
  return found;
}

std::optional<std::string_view> member(std::string_view json, std::string_view key) {
  const bool plain = std::ranges::none_of(key, needs_escape);
  for (Items items(json, '{'); !items.done();) {
    const std::string_view quoted = items.next();
    const std::string_view value = items.next();
    if (plain ? quoted.substr(1, quoted.size() - 2) == key : unquote(quoted) == key) return value;
  }
  return std::nullopt;
}

std::optional<std::string_view> element(std::string_view json, std::size_t index) {
  for (Items items(json, '['); !items.done(); --index) {
    const std::string_view value = items.next();
    if (index == 0) return value == kUndefined ? std::nullopt : std::optional(value);
  }
  return std::nullopt;
}

std::vector<Step> path_steps(std::string_view path) {
  std::vector<Step> steps;
  for (std::string_view rest = path; !rest.empty();) steps.push_back(take_step(rest, path));
  return steps;
}

std::optional<std::string_view> at_path(std::string_view json, std::string_view path) {
  std::optional<std::string_view> found = json;
  for (std::string_view rest = path; found && !rest.empty();) {
    const Step step = take_step(rest, path);
    const auto* key = std::get_if<std::string_view>(&step);
    found = key != nullptr ? member(*found, *key) : element(*found, std::get<std::size_t>(step));
  }
  return found;
}

std::string sort_key(std::string_view json) {
  std::string key;
  append_key(key, json);
  return key;
}

std::string indented(std::string_view canonical, int width) {
  if (xml::is_element(canonical)) return xml::text(canonical, width);
  std::string json = plain(canonical);
  if (width == 0) return json;
  std::string text;
  std::size_t depth = 0;
  const auto new_line = [&] { text.append(1, '\n').append(depth * static_cast<std::size_t>(width), ' '); };
  bool quoted = false;
  for (std::size_t i = 0; i < json.size(); ++i) {
    const char c = json[i];
    const bool opens = !quoted && (c == '[' || c == '{');
    if (!quoted && (c == ']' || c == '}')) {
      --depth;
      new_line();
    }
    text += c;
    if (c == '\\' || (opens && (json[i + 1] == ']' || json[i + 1] == '}'))) {
      text += json[++i];
    } else if (c == '"') {
      quoted = !quoted;
    } else if (opens || (!quoted && c == ',')) {
      depth += opens ? 1 : 0;
      new_line();
    } else if (!quoted && c == ':') {
      text += ' ';
    }
  }
  return text;
}

}  // namespace firn::json
