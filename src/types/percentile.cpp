#include "types/percentile.h"

#include <algorithm>
#include <cmath>

namespace firn {
namespace {

constexpr std::int64_t kWhole = 1'000'000'000'000'000;

template <class Number, class Less>
Number select(std::span<Number> values, const PercentilePlace& place, Less less) {
  const auto low = values.begin() + place.low;
  std::nth_element(values.begin(), low, values.end(), less);
  return place.high == place.low ? *low : place.between(*low, *std::min_element(low + 1, values.end(), less));
}

}  // namespace

PercentilePlace::PercentilePlace(std::int64_t count, double fraction, bool is_discrete) {
  const Int128 share = std::llround(std::abs(fraction) * kWhole);
  if (is_discrete) {
    const auto passed = std::max<std::int64_t>(1, static_cast<std::int64_t>(((share * count) + kWhole - 1) / kWhole));
    low = high = fraction < 0 ? count - passed : passed - 1;
    return;
  }
  low = static_cast<std::int64_t>(share * (count - 1) / kWhole);
  weight = static_cast<std::int64_t>(share * (count - 1) % kWhole);
  high = low + (weight > 0 ? 1 : 0);
}

Int128 PercentilePlace::between(Int128 first, Int128 second) const {
  using Unsigned128 = unsigned __int128;
  // The gap may need all 128 bits, so it is multiplied in two parts.
  const Unsigned128 gap = static_cast<Unsigned128>(second) - static_cast<Unsigned128>(first);
  const Unsigned128 step = (gap / kWhole * weight) + (((gap % kWhole * weight) + (kWhole / 2)) / kWhole);
  return static_cast<Int128>(static_cast<Unsigned128>(first) + step);
}

double PercentilePlace::between(double first, double second) const {
  if (weight == 0 || first == second) return first;
  const double share = static_cast<double>(weight) / kWhole;
  if (std::isfinite(first) && std::isfinite(second)) return std::lerp(first, second, share);
  // The result never lies outside the two, even if they are opposite infinities.
  return first == -second ? 0 : first + second;
}

Int128 percentile_of(std::span<Int128> values, double fraction, bool is_discrete) {
  return select(values, {std::ssize(values), fraction, is_discrete}, std::less<>());
}

double percentile_of(std::span<double> values, double fraction, bool is_discrete) {
  const auto with_nan_last = [](double a, double b) { return std::isnan(b) ? !std::isnan(a) : a < b; };
  return select(values, {std::ssize(values), fraction, is_discrete}, with_nan_last);
}

}  // namespace firn
