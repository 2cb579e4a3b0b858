// Exact arithmetic, rounding, mathematics and the formats of numbers.

#include <fmt/core.h>

#include <cmath>
#include <random>

#include "kernels/kernel.h"
#include "types/number_reading.h"
#include "types/number_writing.h"
#include "types/value_text.h"

namespace firn::kernels {
namespace {

using plan::Function;

Digits exact(std::optional<Int128> digits, int scale) {
  if (!digits || !fits_precision(*digits, kMaxPrecision)) throw number_out_of_range(Type::number(kMaxPrecision, scale));
  return {*digits};
}

void require_divisor(bool nonzero) {
  if (!nonzero) throw Error(errc::kDivisionByZero, "Division by zero");
}

Digits product(Decimal left, Decimal right, int scale) { return exact(multiply(left, right, scale), scale); }

Digits quotient(Decimal dividend, Decimal divisor, int scale) {
  require_divisor(divisor.digits != 0);
  return exact(divide(dividend, divisor, scale), scale);
}

Digits remainder_of(Decimal dividend, Decimal divisor, int scale) {
  require_divisor(divisor.digits != 0);
  return {exact(rescale(dividend, scale), scale).digits % exact(rescale(divisor, scale), scale).digits};
}

double float_quotient(double dividend, double divisor) {
  require_divisor(divisor != 0);
  return dividend / divisor;
}

double float_remainder(double dividend, double divisor) {
  require_divisor(divisor != 0);
  return std::fmod(dividend, divisor);
}

Digits round_number(Decimal value, std::int64_t places, Rounding rounding, int scale) {
  const auto kept = static_cast<int>(std::clamp<std::int64_t>(places, -kMaxPrecision - 1, value.scale));
  return exact(rescale({exact(rescale(value, kept, rounding), scale).digits, kept}, scale), scale);
}

double round_float(double value, std::int64_t places, Rounding rounding) {
  const double unit = std::pow(10.0, static_cast<double>(std::abs(places)));
  const double scaled = places < 0 ? value / unit : value * unit;
  if (!std::isfinite(scaled)) return value;
  double whole = std::trunc(scaled);
  if (rounding == Rounding::HalfAwayFromZero) whole = std::round(scaled);
  if (rounding == Rounding::HalfToEven) whole = std::nearbyint(scaled);
  if (rounding == Rounding::Floor) whole = std::floor(scaled);
  if (rounding == Rounding::Ceiling) whole = std::ceil(scaled);
  if (whole == 0) return 0;
  return places < 0 ? whole * unit : whole / unit;
}

/// Returns `result`, or throws if it is NaN and the argument was not.
double defined(std::string_view name, double argument, double result) {
  if (std::isnan(result) && !std::isnan(argument)) {
    throw Error(errc::kInvalidOperation,
                fmt::format("Invalid floating point operation: {}({})", name, float_text(argument)));
  }
  return result;
}

double natural_log(double x) { return defined("log", x, x == 0 ? NAN : std::log(x)); }

double logarithm(double base, double x) {
  const double result = float_quotient(natural_log(x), natural_log(base));
  if (base == 10) return std::log10(x);  // These are exact at the base's powers.
  return base == 2 ? std::log2(x) : result;
}

/// The C library's root of a perfect cube may be off in its last digit.
double cube_root(double x) {
  const double root = std::cbrt(x);
  const double whole = std::round(root);
  return whole * whole * whole == x ? whole : root;
}

Digits factorial(std::int64_t n, int scale) {
  constexpr std::int64_t kLargest = 33;
  if (n < 0 || n > kLargest)
    throw Error(errc::kOutOfRange, fmt::format("FACTORIAL input {} is out of range: 0 to {}", n, kLargest));
  Int128 result = 1;
  for (; n > 1; --n) result *= n;
  return exact(result, scale);
}

/// Returns the rank at which the Zipf distribution reaches `share`.
std::int64_t zipf(double exponent, std::int64_t count, double share) {
  thread_local std::pair<double, std::vector<double>> known;
  auto& [known_exponent, sums] = known;
  if (known_exponent != exponent || std::ssize(sums) != count) {
    known = {exponent, {}};
    for (std::int64_t rank = 1; rank <= count; ++rank) {
      sums.push_back((sums.empty() ? 0 : sums.back()) + std::pow(static_cast<double>(rank), -exponent));
    }
  }
  return std::min<std::int64_t>(std::ranges::upper_bound(sums, share * sums.back()) - sums.begin() + 1, count);
}

std::int64_t random_integer() {
  thread_local std::mt19937_64 generator(std::random_device{}() | (std::uint64_t{std::random_device{}()} << 32U));
  return static_cast<std::int64_t>(generator());
}

std::optional<std::string> plain_number(std::string_view text, std::string_view format, bool lenient) {
  std::optional<std::string> plain = plain_number_text(text, format);
  if (plain || lenient) return plain;
  throw Error(errc::kNumberFormatMismatch, fmt::format("Can't parse '{}' as number with format '{}'", text, format));
}

}  // namespace

Kernels number_kernels() {
  return {
      kernel(Function::Multiply, product),
      kernel(Function::Divide, quotient),
      kernel(Function::Modulo, remainder_of),
      kernel(kFloatDivideFunction, float_quotient),
      kernel(kFloatModuloFunction, float_remainder),
      kernel(Function::Round, round_number),
      kernel(Function::RoundFloat, round_float),
      kernel(
          Function::Power, +[](double x, double y) { return defined("pow", std::isnan(y) ? y : x, std::pow(x, y)); }),
      kernel(
          Function::Sqrt, +[](double x) { return defined("sqrt", x, std::sqrt(x)); }),
      kernel(Function::Cbrt, cube_root),
      kernel(Function::Ln, natural_log),
      kernel(Function::Log, logarithm),
      kernel(
          Function::Sin, +[](double x) { return defined("sin", x, std::sin(x)); }),
      kernel(
          Function::Cos, +[](double x) { return defined("cos", x, std::cos(x)); }),
      kernel(
          Function::Tan, +[](double x) { return defined("tan", x, std::tan(x)); }),
      kernel(
          Function::Asin, +[](double x) { return defined("asin", x, std::asin(x)); }),
      kernel(
          Function::Acos, +[](double x) { return defined("acos", x, std::acos(x)); }),
      kernel(
          Function::Acosh, +[](double x) { return defined("acosh", x, std::acosh(x)); }),
      kernel(
          Function::Atanh, +[](double x) { return defined("atanh", x, std::atanh(x)); }),
      kernel(Function::Factorial, factorial),
      kernel(Function::Zipf, zipf),
      kernel(Function::Random, random_integer),
      kernel(Function::FloatText, rounded_float_text),
      kernel(Function::FormatNumber, format_number),
      kernel(Function::FormatFloat, format_float),
      kernel(Function::PlainNumber, plain_number),
  };
}

}  // namespace firn::kernels
