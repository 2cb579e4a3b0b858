#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "types/value.h"

// Exact arithmetic on up to 38 digits. A function returns nothing if its result needs more.
namespace firn {

struct Decimal {
  Int128 digits = 0;
  int scale = 0;
};

/// Plans hold these by number, so the order never changes.
enum class Rounding : std::uint8_t { HalfAwayFromZero, HalfToEven, Floor, Ceiling, TowardZero };

/// Requires 0 <= exponent <= 38.
Int128 power_of_ten(int exponent);
/// Zero counts as one digit.
int digit_count(Int128 digits);
bool fits_precision(Int128 digits, int precision);

/// Returns the digits of `value` at another scale, which may be negative.
std::optional<Int128> rescale(Decimal value, int scale, Rounding rounding = Rounding::HalfAwayFromZero);
/// Returns the product's digits at `scale`, which is at most the sum of the operands' scales.
std::optional<Int128> multiply(Decimal left, Decimal right, int scale);
/// Returns the quotient's digits at `scale`, which is at least the dividend's. Requires a divisor other than zero.
std::optional<Int128> divide(Decimal dividend, Decimal divisor, int scale);

/// Whether the text has the form `[+-]digits[.digits][e[+-]digits]`.
bool is_number_text(std::string_view text);
/// Returns the digits of the number in `text` at `scale`, rounded, or nothing if the text is no number.
std::optional<Int128> parse_digits(std::string_view text, int scale);
/// Returns the number in `text` with nothing lost, at the least scale that holds it.
std::optional<Decimal> parse_decimal(std::string_view text);
/// The text may also be `NaN`, `inf` or `infinity`.
std::optional<double> parse_float(std::string_view text);

double to_float(Decimal value);
/// Rounds the shortest decimal that reads back as `value`.
std::optional<Int128> float_digits(double value, int scale);

}  // namespace firn
