#include "types/decimal.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "base/strings.h"
#include "types/type.h"
#include "types/value_text.h"

namespace firn {
namespace {

using Magnitude = unsigned __int128;

constexpr auto kPowers = [] {
  std::array<Int128, kMaxPrecision + 1> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();
constexpr auto kLimit = static_cast<Magnitude>(kPowers.back());

Magnitude magnitude(Int128 value) { return value < 0 ? -static_cast<Magnitude>(value) : static_cast<Magnitude>(value); }

std::optional<Int128> with_sign(Magnitude value, bool negative) {
  if (value >= kLimit) return std::nullopt;
  return negative ? -static_cast<Int128>(value) : static_cast<Int128>(value);
}

struct Quotient {
  Magnitude whole = 0;
  Magnitude remainder = 0;
};

Quotient quotient(Magnitude dividend, Magnitude divisor) {
  if (((dividend | divisor) >> 64) == 0) {  // Several times faster than the wide division.
    const auto a = static_cast<std::uint64_t>(dividend);
    const auto b = static_cast<std::uint64_t>(divisor);
    return {a / b, a % b};
  }
  return {dividend / divisor, dividend % divisor};
}

bool rounds_away(const Quotient& q, Magnitude divisor, bool negative, Rounding rounding) {
  if (q.remainder == 0) return false;
  const Magnitude rest = divisor - q.remainder;
  switch (rounding) {
    case Rounding::HalfAwayFromZero:
      return q.remainder >= rest;
    case Rounding::HalfToEven:
      return q.remainder > rest || (q.remainder == rest && (q.whole & 1U) != 0);
    case Rounding::Floor:
      return negative;
    case Rounding::Ceiling:
      return !negative;
    case Rounding::TowardZero:
      break;
  }
  return false;
}

/// Returns a * b / divisor, rounded. Where the product passes 128 bits it is built bit by bit, already divided.
std::optional<Int128> multiply_divide(Magnitude a, Magnitude b, Magnitude divisor, bool negative) {
  Quotient q;
  if (Magnitude product = 0; !__builtin_mul_overflow(a, b, &product)) {
    q = quotient(product, divisor);
  } else {
    const Quotient unit = quotient(a, divisor);
    const auto add = [&](Quotient more) {
      q = {q.whole + more.whole, q.remainder + more.remainder};
      if (q.remainder >= divisor) q = {q.whole + 1, q.remainder - divisor};
    };
    for (int bit = 127; bit >= 0; --bit) {
      add(q);
      if (((b >> bit) & 1U) != 0) add(unit);
      if (q.whole >= kLimit) return std::nullopt;
    }
  }
  return with_sign(q.whole + (rounds_away(q, divisor, negative, Rounding::HalfAwayFromZero) ? 1 : 0), negative);
}

struct NumberParts {
  bool negative = false;
  std::string_view whole, fraction;
  int exponent = 0;

  [[nodiscard]] int size() const { return static_cast<int>(whole.size() + fraction.size()); }
  [[nodiscard]] int digit(int index) const {
    const auto i = static_cast<std::size_t>(index);
    if (i < whole.size()) return whole[i] - '0';
    return i - whole.size() < fraction.size() ? fraction[i - whole.size()] - '0' : 0;
  }
};

std::string_view take_digits(std::string_view& text) {
  std::size_t count = 0;
  while (count < text.size() && is_ascii_digit(text[count])) ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

bool take_minus(std::string_view& text) {
  const bool minus = text.starts_with('-');
  if (minus || text.starts_with('+')) text.remove_prefix(1);
  return minus;
}

std::optional<NumberParts> split_number(std::string_view text) {
  NumberParts parts{.negative = take_minus(text), .whole = take_digits(text)};
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    parts.fraction = take_digits(text);
  }
  if (parts.size() == 0) return std::nullopt;
  if (text.starts_with('e') || text.starts_with('E')) {
    text.remove_prefix(1);
    const bool minus = take_minus(text);
    const std::string_view digits = take_digits(text);
    if (digits.empty()) return std::nullopt;
    for (const char c : digits) parts.exponent = std::min((parts.exponent * 10) + (c - '0'), 9999);
    if (minus) parts.exponent = -parts.exponent;
  }
  if (!text.empty()) return std::nullopt;
  return parts;
}

std::optional<Int128> digits_at(const NumberParts& parts, int scale) {
  const int kept = static_cast<int>(parts.whole.size()) + parts.exponent + scale;
  Magnitude digits = 0;
  for (int i = 0; i < kept; ++i) {
    if (digits >= kLimit / 10) return std::nullopt;
    digits = (digits * 10) + static_cast<unsigned>(parts.digit(i));
  }
  if (kept >= 0 && parts.digit(kept) >= 5) ++digits;
  return with_sign(digits, parts.negative);
}

}  // namespace

Int128 power_of_ten(int exponent) { return kPowers.at(static_cast<std::size_t>(exponent)); }

int digit_count(Int128 digits) {
  const auto* above = std::ranges::upper_bound(kPowers, digits < 0 ? -digits : digits);
  return std::max(1, static_cast<int>(above - kPowers.begin()));
}

bool fits_precision(Int128 digits, int precision) {
  return magnitude(digits) < static_cast<Magnitude>(power_of_ten(precision));
}

std::optional<Int128> rescale(Decimal value, int scale, Rounding rounding) {
  const bool negative = value.digits < 0;
  const int shift = scale - value.scale;
  if (shift == 0 || value.digits == 0) return value.digits;
  if (shift > 0) {
    if (shift > kMaxPrecision || !fits_precision(value.digits, kMaxPrecision - shift)) return std::nullopt;
    return value.digits * power_of_ten(shift);
  }
  // Any divisor above twice the largest value rounds alike.
  const Magnitude divisor = -shift > kMaxPrecision ? kLimit * 3 : static_cast<Magnitude>(power_of_ten(-shift));
  const Quotient q = quotient(magnitude(value.digits), divisor);
  return with_sign(q.whole + (rounds_away(q, divisor, negative, rounding) ? 1 : 0), negative);
}

std::optional<Int128> multiply(Decimal left, Decimal right, int scale) {
  return multiply_divide(magnitude(left.digits), magnitude(right.digits),
                         static_cast<Magnitude>(power_of_ten(left.scale + right.scale - scale)),
                         (left.digits < 0) != (right.digits < 0));
}

std::optional<Int128> divide(Decimal dividend, Decimal divisor, int scale) {
  const int shift = scale - dividend.scale + divisor.scale;
  const int last_shift = std::min(shift, kMaxPrecision);
  const std::optional<Int128> start = rescale(dividend, dividend.scale + shift - last_shift);
  if (!start) return std::nullopt;
  return multiply_divide(magnitude(*start), static_cast<Magnitude>(power_of_ten(last_shift)), magnitude(divisor.digits),
                         (dividend.digits < 0) != (divisor.digits < 0));
}

bool is_number_text(std::string_view text) { return split_number(text).has_value(); }

std::optional<Int128> parse_digits(std::string_view text, int scale) {
  const std::optional<NumberParts> parts = split_number(text);
  return parts ? digits_at(*parts, scale) : std::nullopt;
}

std::optional<Decimal> parse_decimal(std::string_view text) {
  const std::optional<NumberParts> parts = split_number(text);
  if (!parts) return std::nullopt;
  int significant = parts->size();
  while (significant > 0 && parts->digit(significant - 1) == 0) --significant;
  if (significant == 0) return Decimal{};
  const int scale = std::max(0, significant - static_cast<int>(parts->whole.size()) - parts->exponent);
  if (scale >= kMaxPrecision) return std::nullopt;
  const std::optional<Int128> digits = digits_at(*parts, scale);
  if (!digits) return std::nullopt;
  return Decimal{*digits, scale};
}

std::optional<double> parse_float(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (end != text.end() || error == std::errc::invalid_argument) return std::nullopt;
  if (error == std::errc::result_out_of_range) return std::strtod(std::string(text).c_str(), nullptr);
  return value;
}

double to_float(Decimal value) {
  constexpr int kExactDigits = 15;
  constexpr int kExactPower = 22;
  if (value.scale == 0 || (fits_precision(value.digits, kExactDigits) && value.scale <= kExactPower)) {
    return static_cast<double>(value.digits) / static_cast<double>(power_of_ten(value.scale));
  }
  return parse_float(number_text(value.digits, value.scale)).value_or(0);
}

std::optional<Int128> float_digits(double value, int scale) {
  std::array<char, 32> buffer{};
  const char* end = std::to_chars(buffer.begin(), buffer.end(), value, std::chars_format::scientific).ptr;
  return parse_digits(std::string_view(buffer.data(), end), scale);
}

}  // namespace firn
