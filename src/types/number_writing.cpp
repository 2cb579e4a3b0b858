#include "types/number_writing.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/strings.h"
#include "types/number_format.h"
#include "types/value_text.h"

namespace firn {
namespace {

using SignPlace = NumberFormat::Sign;
using Notation = NumberFormat::Notation;

Decimal absolute(Decimal number) { return {number.digits < 0 ? -number.digits : number.digits, number.scale}; }

Decimal without_end_zeros(Decimal number) {
  if (number.digits == 0) return {};
  while (number.digits % 10 == 0) number = {number.digits / 10, number.scale - 1};
  return number;
}

/// Returns the fewest digits that read back as this finite number. The scale may be of any size.
Decimal shortest_decimal(double number) {
  constexpr int kDecimals = 16;
  std::array<char, 32> buffer{};
  const char* end = std::to_chars(buffer.begin(), buffer.end(), number, std::chars_format::scientific).ptr;
  const std::vector<std::string_view> parts = split_text({buffer.data(), end}, "e");
  return without_end_zeros(
      {parse_digits(parts[0], kDecimals).value_or(0), kDecimals - std::stoi(std::string(parts[1]))});
}

Decimal with_most_decimals(Decimal number, int decimals) {
  return number.scale > decimals ? Decimal{rescale(number, decimals).value_or(0), decimals} : number;
}

std::string positional_text(Decimal magnitude, std::size_t group_size) {
  std::string text = number_text(magnitude.digits, magnitude.scale);
  if (magnitude.digits != 0 && magnitude.scale < 0) text.append(static_cast<std::size_t>(-magnitude.scale), '0');
  for (std::size_t end = std::min(text.find('.'), text.size()); group_size > 0 && end > group_size;) {
    end -= group_size;
    text.insert(end, 1, ',');
  }
  return text;
}

std::string scientific_text(Decimal magnitude, bool lower_case) {
  const Decimal bare = without_end_zeros(magnitude);
  const int decimals = digit_count(bare.digits) - 1;
  return fmt::format("{}{}{}", number_text(bare.digits, decimals), lower_case ? 'e' : 'E', decimals - bare.scale);
}

std::string around_minimal(const std::string& digits, bool negative, const NumberFormat& format) {
  const bool shows_plus = format.sign != SignPlace::Implied && (format.plus == '+' || !format.compact);
  const std::string sign(negative || shows_plus ? 1 : 0, negative ? '-' : format.plus);
  const std::string text = (format.dollar ? "$" : "") + digits;
  return format.before + (format.sign == SignPlace::Trailing ? text + sign : sign + text) + format.after;
}

std::string minimal_text(Decimal number, const NumberFormat& format) {
  number = with_most_decimals(number, format.most_decimals.value_or(number.scale));
  std::string digits = positional_text(absolute(number), format.group_size);
  if (format.notation != Notation::Positional) {
    std::string scientific = scientific_text(absolute(number), format.lower_case);
    if (format.notation == Notation::Scientific || scientific.size() < digits.size()) digits = std::move(scientific);
  }
  return around_minimal(format.blank_zero && number.digits == 0 ? " " : digits, number.digits < 0, format);
}

/// Fills the places from the right, with blanks in those left over. Returns nothing if the digits do not fit.
std::optional<std::string> fill_whole(std::string places, std::string digits) {
  const std::size_t first_zero = places.find('0');
  for (std::size_t i = places.size(); i-- > 0;) {
    if (digits.empty() && i < first_zero) {
      places[i] = ' ';
    } else if (places[i] != ',') {
      places[i] = digits.empty() ? '0' : digits.back();
      if (!digits.empty()) digits.pop_back();
    }
  }
  return digits.empty() ? std::optional(places) : std::nullopt;
}

/// Without an explicit sign, a negative number is in two's complement over the format's places.
std::string hex_digits(Int128 number, const NumberFormat& format) {
  const auto places = static_cast<std::size_t>(std::ranges::count_if(format.whole, is_ascii_digit));
  if (number >= 0 || format.sign != SignPlace::Implied) return fmt::format("{:X}", number < 0 ? -number : number);
  std::string digits = fmt::format("{:0{}X}", ~number, std::max<std::size_t>(places, 1));
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  for (char& digit : digits) digit = kDigits[kDigits.size() - 1 - kDigits.find(digit)];
  return digits;
}

/// Returns the format's places, filled with a number that has been rounded to them, or nothing if it does not fit.
std::optional<std::string> fill_places(Decimal number, const NumberFormat& format) {
  std::string text =
      format.hex ? hex_digits(number.digits, format) : number_text(absolute(number).digits, number.scale);
  if (format.lower_case) text = ascii_lower(text);
  const std::size_t point = std::min(text.find('.'), text.size());
  std::string whole = text.substr(0, point);
  if (whole == "0" && (format.blank_zero || format.whole.empty())) whole.clear();
  const std::optional<std::string> filled = fill_whole(format.whole, whole);
  if (!filled) return std::nullopt;
  std::string fraction = text.substr(std::min(point + 1, text.size()));
  for (std::size_t i = fraction.size(); i-- > 0 && fraction[i] == '0' && format.fraction[i] == '9';) fraction[i] = ' ';
  return *filled + (format.point ? "." : "") + fraction;
}

/// Scales the number to fill the places before the point, and gives the exponent that makes up for it.
int take_exponent(Decimal& number, const NumberFormat& format) {
  const auto places = static_cast<int>(std::ranges::count_if(format.whole, is_ascii_digit));
  const auto decimals = static_cast<int>(format.fraction.size());
  int exponent = number.digits == 0 ? 0 : digit_count(number.digits) - number.scale - places;
  // Rounding may carry into one more place.
  if (digit_count(rescale({number.digits, number.scale + exponent}, decimals).value_or(0)) > places + decimals)
    ++exponent;
  number.scale += exponent;
  return exponent;
}

std::string exponent_text(int exponent, const NumberFormat& format) {
  constexpr int kWidestDigits = 6;
  const std::size_t letters = format.exponent_letters;
  if (letters == 0) return "";
  std::string digits =
      letters == 2 ? fmt::format("{:<{}}", exponent, kWidestDigits) : fmt::format("{:+0{}}", exponent, letters - 1);
  if (letters > 2 && digits.size() >= letters) digits = digits.front() + std::string(letters - 2, '#');
  return (format.lower_case ? 'e' : 'E') + digits;
}

/// Puts the sign, the dollar and the literals about the filled places and the exponent.
std::string around_fixed(std::string text, bool negative, const NumberFormat& format) {
  const char sign = negative ? '-' : format.plus;
  const bool floats = format.sign == SignPlace::Floating || (format.sign == SignPlace::Implied && !format.hex);
  const std::string prefix = std::string(floats ? 1 : 0, sign) + (format.dollar ? "$" : "");
  const std::size_t lead = prefix.size() + (format.sign == SignPlace::Leading ? 1 : 0);
  text.insert(std::min(text.find_first_not_of(' '), text.size()), prefix);
  if (format.sign == SignPlace::Leading) text.insert(0, 1, sign);
  if (format.sign == SignPlace::Trailing) text += sign;
  std::string result = format.before;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (i >= lead && format.inner.contains(i - lead)) result += format.inner.at(i - lead);
    if (text[i] != ' ' || !format.compact) result += text[i];
  }
  return result + format.after;
}

std::string overflow_places(const NumberFormat& format) {
  std::string places = format.places();
  std::ranges::replace_if(places, is_ascii_digit, '#');
  return places;
}

std::string fixed_text(Decimal number, const NumberFormat& format) {
  const int exponent = format.exponent_letters > 0 ? take_exponent(number, format) : 0;
  const auto scale = static_cast<int>(format.fraction.size());
  const std::optional<Int128> digits = rescale(number, scale);
  const std::optional<std::string> filled = digits ? fill_places({*digits, scale}, format) : std::nullopt;
  return around_fixed(filled.value_or(overflow_places(format)) + exponent_text(exponent, format),
                      digits.value_or(number.digits) < 0, format);
}

}  // namespace

std::string format_number(Decimal number, std::string_view format_text) {
  const NumberFormat format = parse_number_format(format_text);
  if (format.percent) number.scale -= 2;
  return format.is_minimal() ? minimal_text(number, format) : fixed_text(number, format);
}

std::string format_float(double number, std::string_view format_text) {
  constexpr int kPositionalDecimals = 15;
  NumberFormat format = parse_number_format(format_text);
  if (!std::isfinite(number)) {
    return format.is_minimal() ? around_minimal(float_text(std::abs(number)), number < 0, format)
                               : around_fixed(overflow_places(format) + exponent_text(0, format), number < 0, format);
  }
  Decimal decimal = shortest_decimal(number);
  if (format.percent) decimal.scale -= 2;
  if (!format.is_minimal()) return fixed_text(decimal, format);
  if (format.notation == Notation::Positional) {
    decimal = without_end_zeros(with_most_decimals(decimal, kPositionalDecimals));
    if (!rescale(decimal, kPositionalDecimals)) format.notation = Notation::Scientific;
  }
  return minimal_text(decimal, format);
}

std::string rounded_float_text(double number) {
  constexpr int kFewestDigits = 10;
  constexpr int kMostDigits = 15;
  if (!std::isfinite(number)) return float_text(number);
  const Decimal exact = shortest_decimal(number);
  const int exponent = digit_count(exact.digits) - exact.scale - 1;
  const int kept = std::clamp(kFewestDigits + exponent, kFewestDigits, kMostDigits);
  const Decimal rounded = without_end_zeros(with_most_decimals(absolute(exact), kept - 1 - exponent));
  const int decimals = digit_count(rounded.digits) - 1;
  const int power = decimals - rounded.scale;
  const std::string text = power >= -4 && power < kMostDigits
                               ? positional_text(rounded, 0)
                               : fmt::format("{}e{:+03}", number_text(rounded.digits, decimals), power);
  return number < 0 ? '-' + text : text;
}

}  // namespace firn
