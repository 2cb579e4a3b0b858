#include "connectors/postgres/values.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/strings.h"
#include "connectors/postgres/types.h"
#include "connectors/sink_writer.h"
#include "types/calendar.h"
#include "types/convert.h"
#include "types/decimal.h"
#include "types/json.h"
#include "types/time_text.h"
#include "types/value_text.h"

namespace firn::connectors::postgres {

namespace {

/// The letters that follow a backslash in COPY, and the characters that they stand for.
constexpr std::string_view kEscapeLetters = "\\bfnrtv";
constexpr std::string_view kEscapedCharacters = "\\\b\f\n\r\t\v";

/// Takes a number off the text, and then `separator` unless the text has ended.
bool take_number(std::string_view& text, int& number, char separator) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  if (error != std::errc() || (!text.empty() && text.front() != separator)) return false;
  text.remove_prefix(text.empty() ? 0 : 1);
  return true;
}

/// Reads `YYYY-MM-DD`, `HH:MM:SS.ffffff` or both. Infinity, BC and 24:00:00 give nothing.
std::optional<Micros> read_time(std::string_view text, const Type& type) {
  constexpr int kLastYear = 9999;
  constexpr int kHoursInDay = 24;
  if (type.kind == TypeKind::TimestampLtz && text.ends_with("+00")) text.remove_suffix(3);
  std::optional<Micros> midnight = 0;
  if (CivilDate date; type.kind != TypeKind::Time) {
    if (!take_number(text, date.year, '-') || !take_number(text, date.month, '-') ||
        !take_number(text, date.day, ' ') || date.year > kLastYear)
      return std::nullopt;
    midnight = midnight_of(date);
  }
  if (type.kind == TypeKind::Date || !midnight) return text.empty() ? midnight : std::nullopt;
  int hour = 0;
  int minute = 0;
  int second = 0;
  if (!take_number(text, hour, ':') || !take_number(text, minute, ':') || !take_number(text, second, '.') ||
      hour == kHoursInDay || !std::ranges::all_of(text, is_ascii_digit))
    return std::nullopt;
  Micros fraction = 0;
  for (std::size_t i = 0; i < kMicrosecondScale; ++i)
    fraction = (fraction * 10) + (i < text.size() ? text[i] - '0' : 0);
  return *midnight + (hour * kMicrosPerHour) + (minute * kMicrosPerMinute) + (second * kMicrosPerSecond) + fraction;
}

std::optional<Int128> read_number(std::string_view text, const Type& type) {
  std::int64_t whole = 0;
  if (const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), whole);
      type.scale == 0 && error == std::errc() && end == text.data() + text.size())
    return whole;
  const std::optional<Decimal> exact = parse_decimal(text);
  const std::optional<Int128> digits = exact && exact->scale <= type.scale ? rescale(*exact, type.scale) : std::nullopt;
  return digits && fits_precision(*digits, type.precision) ? digits : std::nullopt;
}

template <class T>
bool set_if_present(Value& value, std::optional<T> read) {
  if (!read) return false;
  value = *std::move(read);
  return true;
}

bool read_scalar(std::string_view text, const Type& type, Value& value) {
  switch (type.kind) {
    case TypeKind::Boolean:
      value = text == "t";
      return true;
    case TypeKind::Number:
      return set_if_present(value, read_number(text, type));
    case TypeKind::Float:
      // A table stores a negative zero as zero, and a key must find its row.
      return set_if_present(value, text == "-0" ? 0.0 : parse_float(text));
    case TypeKind::Binary:
      return text.size() <= 2 * (std::size_t{1} + type.length) && set_if_present(value, hex_decode(text.substr(2)));
    case TypeKind::Variant:
    case TypeKind::Object:
    case TypeKind::Array:
      return set_if_present(value, json::parse(text, nullptr, true));
    case TypeKind::Date:
    case TypeKind::Time:
    case TypeKind::TimestampNtz:
    case TypeKind::TimestampLtz:
    case TypeKind::TimestampTz: {
      const std::optional<Micros> time = read_time(text, type);
      if (time) value = type.kind == TypeKind::Date ? Int128{*time / kMicrosPerDay} : Int128{*time} * kNanosPerMicro;
      return time.has_value();
    }
    case TypeKind::Null:
    case TypeKind::Varchar:
      break;
  }
  if (auto* reused = std::get_if<std::string>(&value)) {
    reused->assign(text);
  } else {
    value = std::string(text);
  }
  return std::cmp_less_equal(text.size(), type.length);
}

/// Takes an element that is not itself an array off the text of one. Returns nothing for NULL.
std::optional<std::string> take_element(std::string_view& text) {
  if (!text.starts_with('"')) {
    const std::string_view bare = text.substr(0, text.find_first_of(",}"));
    text.remove_prefix(bare.size());
    return bare == "NULL" ? std::nullopt : std::optional<std::string>(bare);
  }
  std::string element;
  std::size_t at = 1;
  for (; text.at(at) != '"'; ++at) element += text.at(text[at] == '\\' ? ++at : at);
  text.remove_prefix(at + 1);
  return element;
}

/// Takes `{...}` off the text, and returns it as JSON.
std::optional<std::string> take_array(std::string_view& text, const Type& type) {
  std::vector<std::string> elements;
  for (text.remove_prefix(1); text.at(0) != '}'; text.remove_prefix(text.at(0) == ',' ? 1 : 0)) {
    std::optional<std::string> next;
    Value value;
    if (text.front() == '{') {
      next = take_array(text, type);
    } else if (const std::optional<std::string> element = take_element(text); !element) {
      next = json::kNull;
    } else if (type.kind == TypeKind::Number) {
      // Each number in an array has a scale of its own.
      next = json::parse(*element);
    } else if (read_scalar(*element, type, value)) {
      next = variant_of(value, type);
    }
    if (!next) return std::nullopt;
    elements.push_back(*std::move(next));
  }
  text.remove_prefix(1);
  return json::array(elements);
}

std::string postgres_text(const Value& value, const Type& type) {
  if (type.kind == TypeKind::Binary) return "\\x" + hex_encode(std::get<std::string>(value));
  if (type.is_semi_structured()) return standard_json(value, type);
  if (!type.has_time_of_day()) return value_text(value, type);
  constexpr std::string_view kWhole = "YYYY-MM-DD HH24:MI:SS.FF6TZH:TZM";
  const std::string_view format = type.kind == TypeKind::Time           ? "HH24:MI:SS.FF6"
                                  : type.kind == TypeKind::TimestampNtz ? kWhole.substr(0, kWhole.find('T'))
                                                                        : kWhole;
  return format_time(wall_time(std::get<Int128>(value), type.kind, "UTC"), format);
}

}  // namespace

ValueReader::ValueReader(const catalog::UpstreamColumn& column, const Type& type)
    : type_(type), element_(element_type(column)) {}

bool ValueReader::read(std::string_view text, Value& value) const {
  if (type_.kind != TypeKind::Array) return read_scalar(text, type_, value);
  // An array whose indexes do not start at 1 begins with its bounds.
  text.remove_prefix(text.find('{'));
  return set_if_present(value, take_array(text, element_));
}

std::optional<std::string> only_element(std::string_view array) {
  array.remove_prefix(1);
  return take_element(array);
}

std::optional<std::string_view> take_copy_field(std::string_view& line, std::string& unescaped) {
  const std::string_view field = line.substr(0, line.find('\t'));
  line.remove_prefix(std::min(line.size(), field.size() + 1));
  if (field.find('\\') == std::string_view::npos) return field;
  if (field == "\\N") return std::nullopt;
  unescaped.clear();
  for (std::size_t at = 0; at < field.size(); ++at)
    unescaped += field[at] == '\\' ? kEscapedCharacters.at(kEscapeLetters.find(field.at(++at))) : field[at];
  return unescaped;
}

void append_copy_field(std::string& line, const Value& value, const Type& type) {
  if (is_null(value)) {
    line += "\\N";
    return;
  }
  for (const char c : postgres_text(value, type)) {
    const std::size_t escape = c > '\r' && c != '\\' ? std::string_view::npos : kEscapedCharacters.find(c);
    if (escape != std::string_view::npos) line += '\\';
    line += escape != std::string_view::npos ? kEscapeLetters[escape] : c;
  }
}

}  // namespace firn::connectors::postgres
