#include "types/moments.h"

#include <boost/multiprecision/cpp_int.hpp>

#include <array>
#include <cmath>
#include <limits>

#include "types/convert.h"
#include "types/decimal.h"

namespace firn {
namespace {

using Integer = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>, boost::multiprecision::et_off>;

constexpr std::size_t kSums = 5;
constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();

/// A whole number times a power of two.
struct Dyadic {
  Integer digits;
  std::int64_t exponent = 0;

  static Dyadic of(const ExactSum& sum) {
    constexpr unsigned kDigitBits = 32;
    const ExactSum::Value value = sum.value();
    Dyadic number{0, std::int64_t{kDigitBits} * value.lowest};
    if (!value.digits.empty()) import_bits(number.digits, value.digits.rbegin(), value.digits.rend(), kDigitBits);
    if (value.is_negative) number.digits = -number.digits;
    return number;
  }
  [[nodiscard]] Integer at(std::int64_t lower) const { return digits * (Integer(1) << (exponent - lower)); }
};

Dyadic operator*(const Dyadic& a, const Dyadic& b) { return {a.digits * b.digits, a.exponent + b.exponent}; }
Dyadic operator*(const Integer& factor, const Dyadic& a) { return {factor * a.digits, a.exponent}; }
Dyadic operator-(const Dyadic& a, const Dyadic& b) {
  const std::int64_t lower = std::min(a.exponent, b.exponent);
  return {a.at(lower) - b.at(lower), lower};
}

/// Returns the FLOAT that is nearest to a quotient whose divisor is positive.
double ratio(const Dyadic& dividend, const Dyadic& divisor) {
  if (dividend.digits == 0) return 0;
  const Integer magnitude = abs(dividend.digits);
  // The quotient gets 63 or 64 bits, and its last stands for the remainder.
  const auto shift = 63 + static_cast<std::int64_t>(msb(divisor.digits)) - static_cast<std::int64_t>(msb(magnitude));
  Integer quotient;
  Integer rest;
  divide_qr(magnitude << std::max<std::int64_t>(shift, 0), divisor.digits << std::max<std::int64_t>(-shift, 0),
            quotient, rest);
  const double result = std::ldexp(static_cast<double>(static_cast<std::uint64_t>(quotient) | (rest != 0 ? 1U : 0U)),
                                   static_cast<int>(dividend.exponent - divisor.exponent - shift));
  return dividend.digits < 0 ? -result : result;
}

Integer ten_to(int exponent) { return pow(Integer(10), exponent); }

/// Returns the whole number that is nearest to a quotient whose divisor is positive. A half rounds away from zero.
Integer whole_ratio(const Dyadic& dividend, const Dyadic& divisor) {
  const std::int64_t lower = std::min(dividend.exponent, divisor.exponent);
  const Integer below = divisor.at(lower);
  return dividend.digits.sign() * (((2 * abs(dividend.at(lower))) + below) / (2 * below));
}

/// Returns FLOATs that add up to the digits exactly, since each takes fewer of their bits than it can hold.
std::array<double, 3> exact_terms(Int128 digits) {
  constexpr Int128 kPiece = Int128{1} << 52U;
  const Int128 low = digits % kPiece;
  const Int128 middle = digits % (kPiece * kPiece);
  return {static_cast<double>(low), static_cast<double>(middle - low), static_cast<double>(digits - middle)};
}

int fewest_values(Statistic which) {
  if (which == Statistic::Kurtosis) return 4;
  if (which == Statistic::Skew) return 3;
  return which == Statistic::VarianceSample || which == Statistic::CovarianceSample ? 2 : 1;
}

}  // namespace

struct Moments::Quotient {
  Dyadic dividend;
  Dyadic divisor;
  /// If set, the statistic is the dividend over the square root of the divisor.
  bool takes_root = false;
};

ExactSum& Moments::sum(std::size_t index) {
  if (index > later_.size()) later_.resize(index);
  return index == 0 ? first_ : later_[index - 1];
}

const ExactSum& Moments::sum(std::size_t index) const {
  static const ExactSum kZero;
  if (index > later_.size()) return kZero;
  return index == 0 ? first_ : later_[index - 1];
}

bool Moments::count(double x, bool subtracts) {
  const int step = subtracts ? -1 : 1;
  count_ += step;
  if (std::isfinite(x)) return true;
  above_ += std::isnan(x) || x > 0 ? step : 0;
  below_ += std::isnan(x) || x < 0 ? step : 0;
  return false;
}

void Moments::add(double x, int degree, bool subtracts) {
  if (!count(x, subtracts)) return;
  first_.add({x}, subtracts);
  if (degree > 1) sum(1).add({x, x}, subtracts);
  if (degree <= 2) return;
  sum(3).add({x, x, x, x}, subtracts);
  sum(2).add({x, x, x}, subtracts);
}

void Moments::add_digits(Int128 digits, int degree, bool subtracts) {
  constexpr Int128 kMostInFloat = Int128{1} << 53U;
  if (-kMostInFloat <= digits && digits <= kMostInFloat)
    return add(static_cast<double>(static_cast<std::int64_t>(digits)), degree, subtracts);
  count_ += subtracts ? -1 : 1;
  // A power of a sum is the sum of all the products of its terms.
  const std::array<double, 3> terms = exact_terms(digits);
  for (const double a : terms) {
    first_.add({a}, subtracts);
    for (const double b : terms) {
      if (degree > 1) sum(1).add({a, b}, subtracts);
      if (degree <= 2 || a * b == 0) continue;
      for (const double c : terms) {
        sum(2).add({a, b, c}, subtracts);
        for (const double d : terms) sum(3).add({a, b, c, d}, subtracts);
      }
    }
  }
}

void Moments::add_pair(double x, double y, bool subtracts) {
  if (!count(std::isfinite(y) ? x : y, subtracts)) return;
  sum(4).add({x, y}, subtracts);
  sum(3).add({y, y}, subtracts);
  sum(2).add({y}, subtracts);
  sum(1).add({x, x}, subtracts);
  first_.add({x}, subtracts);
}

void Moments::add(const Moments& other, bool subtracts) {
  const int sign = subtracts ? -1 : 1;
  count_ += sign * other.count_;
  above_ += sign * other.above_;
  below_ += sign * other.below_;
  for (std::size_t i = other.later_.size() + 1; i-- > 0;) sum(i).add(other.sum(i), subtracts);
}

std::optional<double> Moments::statistic(Statistic which, int scale) const {
  if (count_ < fewest_values(which)) return std::nullopt;
  const bool is_linear = which == Statistic::Sum || which == Statistic::Mean;
  if (above_ > 0 || below_ > 0) {
    const double infinity = std::numeric_limits<double>::infinity();
    return is_linear && (above_ == 0 || below_ == 0) ? std::copysign(infinity, static_cast<double>(above_ - below_))
                                                     : kNotANumber;
  }
  if (is_linear) return first_.rounded() / static_cast<double>(which == Statistic::Sum ? 1 : count_);
  const std::optional<Quotient> exact = unrounded(which, scale);
  if (!exact) return std::nullopt;
  const auto& [dividend, divisor, takes_root] = *exact;
  return takes_root ? dividend.digits.sign() * std::sqrt(ratio(dividend * dividend, divisor))
                    : ratio(dividend, divisor);
}

std::optional<Int128> Moments::statistic_digits(Statistic which, int scale, int result_scale) const {
  const std::optional<Quotient> exact = count_ < fewest_values(which) ? std::nullopt : unrounded(which, scale);
  if (!exact) return std::nullopt;
  const Integer digits = whole_ratio(ten_to(result_scale) * exact->dividend, exact->divisor);
  if (abs(digits) >= power_of_ten(kMaxPrecision)) throw number_out_of_range(Type::number(kMaxPrecision, result_scale));
  return static_cast<Int128>(digits);
}

std::optional<Moments::Quotient> Moments::unrounded(Statistic which, int scale) const {
  const Integer n = count_;
  const auto s = [&](std::size_t index) { return Dyadic::of(sum(index)); };
  const Dyadic x = s(0);
  // This is the sum of the squared deviations, times n.
  const Dyadic spread = (n * s(1)) - (x * x);
  const auto joint_spread = [&] { return (n * s(4)) - (x * s(2)); };
  switch (which) {
    case Statistic::VarianceSample:
      return Quotient{spread, {n * (n - 1) * ten_to(2 * scale)}};
    case Statistic::VariancePopulation:
      return Quotient{spread, {n * n * ten_to(2 * scale)}};
    case Statistic::CovarianceSample:
      return Quotient{joint_spread(), {n * (n - 1)}};
    case Statistic::CovariancePopulation:
      return Quotient{joint_spread(), {n * n}};
    case Statistic::Correlation: {
      const Dyadic both = spread * ((n * s(3)) - (s(2) * s(2)));
      return both.digits > 0 ? std::optional(Quotient{joint_spread(), both, true}) : std::nullopt;
    }
    default:
      break;
  }
  if (spread.digits <= 0) return std::nullopt;
  // These are the sums of the deviations' third powers times n^2, and of their fourth powers times n^3. The values'
  // scale cancels out of both statistics.
  if (which == Statistic::Skew) {
    const Dyadic third = (n * n * s(2)) - (x * ((3 * n * s(1)) - (Integer(2) * x * x)));
    return Quotient{n * (n - 1) * third, n * (n - 1) * (n - 2) * (n - 2) * spread * spread * spread, true};
  }
  const Dyadic fourth = (n * n * n * s(3)) - (x * ((4 * n * n * s(2)) - (x * ((6 * n * s(1)) - (Integer(3) * x * x)))));
  return Quotient{(n - 1) * (((n + 1) * fourth) - (3 * (n - 1) * spread * spread)),
                  (n - 2) * (n - 3) * spread * spread};
}

// The counts of infinite values come last, so that they are left out with the other zeros at the end.
std::string Moments::bytes() const {
  std::string text;
  ByteWriter out(text);
  out.put(count_);
  const std::size_t sums = above_ != 0 || below_ != 0 ? kSums : later_.size() + 1;
  for (std::size_t i = 0; i < sums; ++i) sum(i).write(out);
  out.put(above_);
  out.put(below_);
  text.erase(text.find_last_not_of('\0') + 1);
  return text;
}

Moments Moments::of(std::string_view bytes) {
  constexpr std::size_t kMostZerosLeftOut = 24;
  const std::string padded = std::string(bytes).append(kMostZerosLeftOut, '\0');
  ByteReader in(padded);
  Moments moments;
  moments.count_ = in.get<std::int64_t>();
  for (std::size_t i = 0; i < kSums; ++i) {
    if (in.left() <= kMostZerosLeftOut) return moments;
    moments.sum(i) = ExactSum::read(in);
  }
  moments.above_ = in.get<std::int64_t>();
  moments.below_ = in.get<std::int64_t>();
  return moments;
}

}  // namespace firn
