#include "types/field_text.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/strings.h"
#include "base/words.h"
#include "types/convert.h"
#include "types/decimal.h"
#include "types/json.h"

namespace firn {
namespace {

constexpr std::size_t kShortestPhoneNumber = 8;
constexpr std::array kSpellingFlags{
    &Spelling::decimal_comma,        &Spelling::day_first,           &Spelling::exact, &Spelling::refuses_thousands,
    &Spelling::refuses_either_point, &Spelling::refuses_either_order};

std::size_t count_digits(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::find_if_not(text, is_ascii_digit) - text.begin());
}

bool starts_with_group(std::string_view text, std::string_view separator) {
  return !separator.empty() && text.starts_with(separator) && count_digits(text.substr(separator.size())) == 3;
}

/// Returns the thousands separator that the text starts with, if exactly three digits follow it.
std::string_view leading_separator(std::string_view text, bool decimal_comma) {
  const std::array<std::string_view, 6> separators{decimal_comma ? "." : ",", " ", "'", "\u00A0", "\u202F", "\u2019"};
  const auto* found = std::ranges::find_if(separators, [&](auto each) { return starts_with_group(text, each); });
  return found == separators.end() ? std::string_view() : *found;
}

/// Moves the digits at the start of the text to the number, and returns how many they are.
int take_digits(std::string_view& text, NumberField& number) {
  const std::size_t count = count_digits(text);
  number.plain += text.substr(0, count);
  text.remove_prefix(count);
  return static_cast<int>(count);
}

/// Takes the groups of three digits that follow the first digits of a number.
void take_thousands(std::string_view& text, NumberField& number, bool decimal_comma) {
  const int first_group = number.leading_digits;
  const std::string_view separator = leading_separator(text, decimal_comma);
  for (; starts_with_group(text, separator); ++number.separators) {
    text.remove_prefix(separator.size());
    number.leading_digits += take_digits(text, number);
  }
  if (number.separators == 0 || !text.empty()) return;
  const bool is_address = separator == "." && number.separators == 3;
  const bool is_list = separator.size() == 1 && first_group == 3 && number.separators > 1;
  number.has_odd_shape = is_address || is_list || (separator == " " && first_group > 1);
}

/// Takes what follows the digits of a number. Returns false unless that makes it a FLOAT.
bool take_exponent(std::string_view rest, NumberField& number) {
  number.plain += rest;
  number.approximate = true;
  const bool has_exponent = ascii_lower(rest.front()) == 'e';
  number.has_odd_shape = has_exponent && number.scale == 0 && count_digits(rest.substr(1)) > 0;
  const std::optional<double> value = parse_float(number.plain);
  // Too large an exponent is more likely part of a code, such as 12E4567.
  return value && has_exponent == std::isfinite(*value);
}

/// Removes the sign of a negative number. Accounts write it as `(5)` or `5-`.
bool take_minus(std::string_view& text) {
  constexpr std::string_view kMinusSign = "\u2212";
  const std::size_t size = text.size();
  if (text.starts_with('-')) {
    text.remove_prefix(1);
  } else if (text.starts_with(kMinusSign)) {
    text.remove_prefix(kMinusSign.size());
  } else if (text.ends_with('-')) {
    text.remove_suffix(1);
  } else if (text.starts_with('(') && text.ends_with(')')) {
    text = text.substr(1, size - 2);
  }
  return text.size() < size;
}

std::optional<WallTime> read_any(std::string_view text, std::initializer_list<std::string_view> formats) {
  for (const std::string_view format : formats) {
    if (const std::optional<WallTime> time = parse_date_and_time(text, format)) return time;
  }
  return std::nullopt;
}

std::optional<WallTime> read_spelt_time(std::string_view text, bool day_first) {
  const std::size_t digits = count_digits(text);
  if (digits == text.size()) return std::nullopt;
  const char mark = text[digits];
  if (digits == 4) {
    const std::optional<WallTime> iso = mark == '-' ? detect_timestamp(text) : std::nullopt;
    return iso ? iso : read_any(text, {"YYYY/MM/DD", "YYYY.MM.DD", "YYYY-MON-DD"});
  }
  if (digits == 0) {
    return read_any(text, {"MON DD, YYYY", "MON DD YYYY", "MON-DD-YYYY", "DY, DD MON YYYY", "DY DD MON YYYY",
                           "DY, MON DD, YYYY", "DY MON DD YYYY"});
  }
  if (digits > 2) return std::nullopt;
  // With fewer digits, 3.4.26 is more likely a version.
  const bool padded = digits == 2 && count_digits(text.substr(digits + 1)) == 2;
  if (mark == '.') {
    const std::string_view short_year = day_first ? "DD.MM.YY" : "MM.DD.YY";
    return read_any(text,
                    {day_first ? "DD.MM.YYYY" : "MM.DD.YYYY", "DD. MON YYYY", padded ? short_year : "DD.MON.YYYY"});
  }
  if (mark == '/') {
    return read_any(text,
                    {day_first ? "DD/MM/YYYY" : "MM/DD/YYYY", day_first ? "DD/MM/YY" : "MM/DD/YY", "DD/MON/YYYY"});
  }
  return read_any(text,
                  {day_first ? "DD-MM-YYYY" : "MM-DD-YYYY", "DD-MON-YYYY", "DD-MON-YY", "DD MON YYYY", "DD MON, YYYY"});
}

/// Rewrites `Sept. 4th` as `Sep 4`.
std::string without_flourishes(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const auto size = static_cast<std::size_t>(std::ranges::find_if_not(text, is_ascii_letter) - text.begin());
    const std::string word = ascii_lower(text.substr(0, std::max<std::size_t>(size, 1)));
    const bool is_ordinal = !plain.empty() && is_ascii_digit(plain.back()) && is_one_of(word, "st nd rd th");
    if (!is_ordinal) plain += text.substr(0, word == "sept" ? 3 : word.size());
    text.remove_prefix(word.size());
    if (size >= 3 && text.starts_with(". ")) text.remove_prefix(1);
  }
  return plain;
}

/// Digits alone are a date such as 20260304, or a time since the epoch. Fewer, such as a spreadsheet's day number,
/// would be misread as early 1970.
std::optional<WallTime> read_digits_as_time(std::string_view text) {
  if (count_digits(text) != text.size() || text.size() < 8) return std::nullopt;
  return text.size() == 8 ? parse_time(text, "YYYYMMDD") : detect_timestamp(text);
}

std::optional<Value> read_number(std::string_view text, const Type& type, Spelling spelling) {
  const std::optional<NumberField> number = read_number_field(text, spelling.decimal_comma);
  if (!number || (spelling.exact && number->is_code)) return std::nullopt;
  if (spelling.refuses_thousands && number->separators > 0) return std::nullopt;
  if (spelling.refuses_either_point && text.find('.') != std::string_view::npos &&
      read_number_field(text, !spelling.decimal_comma)) {
    return std::nullopt;
  }
  if (type.kind == TypeKind::Float) {
    if (spelling.exact && number->is_too_long_for_float()) return std::nullopt;
    return parse_float(number->plain);
  }
  if (spelling.exact && (number->approximate || number->scale > type.scale)) return std::nullopt;
  const std::optional<Int128> digits = parse_digits(number->plain, type.scale);
  if (!digits || !fits_precision(*digits, type.precision)) return std::nullopt;
  return *digits;
}

std::optional<Value> read_time(std::string_view text, const Type& type, Spelling spelling, std::string_view zone) {
  std::optional<WallTime> time = read_time_field(text, spelling.day_first);
  if (!time && !spelling.exact) time = read_digits_as_time(text);
  if (!time || (spelling.exact && has_doubtful_century(text, *time))) return std::nullopt;
  if (spelling.refuses_either_order && mark_between_day_and_month(text)) {
    const std::optional<WallTime> other = read_time_field(text, !spelling.day_first);
    if (!other || other->time != time->time) return std::nullopt;
  }
  const bool loses = type.kind == TypeKind::Date ? shows_time_of_day(text)
                                                 : type.kind == TypeKind::TimestampNtz && time->offset_minutes;
  if (spelling.exact && loses) return std::nullopt;
  return temporal_value(*time, type, zone);
}

std::optional<Value> read_json(std::string_view text, const Type& type) {
  const std::optional<std::string> parsed = json::parse(text);
  if (parsed && *parsed != json::kUndefined) return convert(*parsed, {Type::variant(), type});
  return type.kind == TypeKind::Variant ? std::optional<Value>(json::string(text)) : std::nullopt;
}

std::optional<Value> read_present(std::string_view text, const Type& type, Spelling spelling, std::string_view zone) {
  if (type.is_numeric()) return read_number(text, type, spelling);
  if (type.kind == TypeKind::Date || type.is_timestamp()) return read_time(text, type, spelling, zone);
  if (type.is_semi_structured()) return read_json(text, type);
  if (type.kind == TypeKind::Time &&
      (text.find(':') > 2 || (spelling.exact && text.find_first_of("+-Z") != std::string_view::npos))) {
    return std::nullopt;
  }
  if (type.kind == TypeKind::Boolean && spelling.exact && !same_ignoring_case(text, "true") &&
      !same_ignoring_case(text, "false")) {
    return std::nullopt;
  }
  return convert(std::string(text), {Type::varchar(), type, zone});
}

}  // namespace

bool is_missing_value(std::string_view text) {
  constexpr auto kMarks = std::to_array<std::string_view>({"", "NULL", "\\N", "NA", "N/A", "#N/A", "None"});
  return std::ranges::any_of(kMarks,
                             [word = trimmed(text)](std::string_view mark) { return same_ignoring_case(word, mark); });
}

bool is_unit_name(std::string_view text) {
  constexpr std::string_view kUnits =
      "% $ \u20AC \u00A3 \u00A5 \u00B0 \u00B0c \u00B0f k deg degc degf rad usd eur gbp chf jpy cny cad aud pcs units "
      "count mg g kg t lb lbs oz nm \u00B5m um mm cm m km in ft mi m2 m\u00B2 km2 km\u00B2 ha m3 m\u00B3 ml l gal ns "
      "ms "
      "s sec min h hr hours d days years yr hz khz mhz mph rpm mv v ma w kw mw wh kwh mwh j kj kcal pa hpa kpa mpa bar "
      "mbar psi mmhg ppm ppb db mol mmol \u00B5g kb mb gb bytes seconds minutes meters metres percent";
  const std::string lower = ascii_lower(trimmed(text));
  return std::ranges::all_of(split_text(lower, "/"), [&](std::string_view part) { return is_one_of(part, kUnits); });
}

int Spelling::code() const {
  int code = 0;
  for (std::size_t bit = 0; bit < kSpellingFlags.size(); ++bit) code |= this->*kSpellingFlags[bit] ? 1 << bit : 0;
  return code;
}

Spelling Spelling::from_code(int code) {
  Spelling spelling;
  for (std::size_t bit = 0; bit < kSpellingFlags.size(); ++bit) spelling.*kSpellingFlags[bit] = (code >> bit & 1) != 0;
  return spelling;
}

bool NumberField::is_too_long_for_float() const {
  // A double tells all whole numbers apart up to 2^53. Programs print other doubles with up to 17 digits.
  constexpr int kMostWholeDigits = 15;
  constexpr int kMostDigits = 17;
  if (approximate || leading_digits + scale <= kMostWholeDigits) return false;
  if (scale == 0) return true;
  const std::size_t first = plain.find_first_not_of("-0.");
  if (first == std::string::npos) return false;
  const std::string_view digits = std::string_view(plain).substr(first, plain.find_last_not_of("0.") + 1 - first);
  return std::ranges::count_if(digits, is_ascii_digit) > kMostDigits;
}

std::optional<NumberField> read_number_field(std::string_view text, bool decimal_comma) {
  text = trimmed(text);
  NumberField number;
  const char mark = decimal_comma ? ',' : '.';
  const bool plus = text.starts_with('+');
  const bool odd_sign = plus || text.starts_with('(') || text.ends_with('-') || text.ends_with(mark);
  if (plus) {
    text.remove_prefix(1);
  } else if (take_minus(text)) {
    number.plain = "-";
  }
  const bool zero_first = text.starts_with('0');
  const bool is_phone =
      plus && text.size() >= kShortestPhoneNumber && text.find_first_not_of("0123456789 ") == std::string_view::npos;
  number.leading_digits = take_digits(text, number);
  number.is_code = is_phone || (zero_first && number.leading_digits > 1);
  if (!text.empty() && !zero_first && number.leading_digits >= 1 && number.leading_digits <= 3)
    take_thousands(text, number, decimal_comma);
  if (text.starts_with(mark)) {
    text.remove_prefix(1);
    number.plain += '.';
    number.scale = take_digits(text, number);
  }
  number.has_odd_sign = odd_sign && text.empty() && number.scale == 0 && number.separators == 0;
  const bool is_number = text.empty() ? number.leading_digits + number.scale > 0 : take_exponent(text, number);
  return is_number ? std::optional(std::move(number)) : std::nullopt;
}

std::optional<WallTime> read_time_field(std::string_view text, bool day_first) {
  constexpr std::size_t kLongestTime = 64;
  text = trimmed(text);
  if (const std::optional<WallTime> time = read_spelt_time(text, day_first)) return time;
  if (text.size() > kLongestTime) return std::nullopt;
  const std::string plain = without_flourishes(text);
  return plain.size() < text.size() ? read_spelt_time(plain, day_first) : std::nullopt;
}

std::optional<char> mark_between_day_and_month(std::string_view text) {
  text = trimmed(text);
  const std::size_t digits = count_digits(text);
  const bool has_two_numbers =
      digits >= 1 && digits <= 2 && text.size() > digits + 1 && is_ascii_digit(text[digits + 1]);
  return has_two_numbers ? std::optional(text[digits]) : std::nullopt;
}

bool has_doubtful_century(std::string_view text, const WallTime& time) {
  // Two digits stand for 1970 to 2069, and people who are alive were born in the thirty years before that.
  constexpr int kFirstDoubtfulYear = 2040;
  const std::int64_t year = extract_part(DatePart::Year, time.time);
  return year >= kFirstDoubtfulYear && text.find(std::to_string(year)) == std::string_view::npos;
}

bool shows_time_of_day(std::string_view text) {
  constexpr std::size_t kDateSize = 10;
  text = trimmed(text);
  return text.size() > kDateSize && (text.find(':') != std::string_view::npos || count_digits(text) == 4);
}

std::optional<Value> read_field(std::string_view text, const Type& type, Spelling spelling,
                                std::string_view time_zone) {
  if (type.kind == TypeKind::Varchar) return convert(std::string(text), {type, type});
  std::optional<Value> value = read_present(trimmed(text), type, spelling, time_zone);
  if (!value && is_missing_value(text)) return Value{};
  return value;
}

}  // namespace firn
