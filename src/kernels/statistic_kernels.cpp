// The steps by which a refresh keeps statistics and percentiles.

#include "kernels/kernel.h"
#include "types/moments.h"
#include "types/percentile.h"

namespace firn::kernels {
namespace {

using plan::Function;
using StoredMoments = std::optional<std::string_view>;

Bytes add_moments(StoredMoments first, StoredMoments second, bool subtracts) {
  Moments total = Moments::of(first.value_or(""));
  total.add(Moments::of(second.value_or("")), subtracts);
  return {total.bytes()};
}

std::optional<double> from_moments(std::string_view moments, Statistic which, int scale) {
  return Moments::of(moments).statistic(which, scale);
}

std::optional<Digits> number_from_moments(std::string_view moments, Statistic which, int scale, int result_scale) {
  const std::optional<Int128> digits = Moments::of(moments).statistic_digits(which, scale, result_scale);
  return digits ? std::optional(Digits{*digits}) : std::nullopt;
}

std::int64_t percentile_rank(std::int64_t count, double fraction, bool is_discrete, bool is_high) {
  const PercentilePlace place(std::max<std::int64_t>(count, 1), fraction, is_discrete);
  return is_high ? place.high : place.low;
}

Digits interpolate(Decimal low, Decimal high, std::int64_t count, double fraction, int scale) {
  return {PercentilePlace(count, fraction, false).between(rescale(low, scale).value(), rescale(high, scale).value())};
}

double interpolate_float(double low, double high, std::int64_t count, double fraction) {
  return PercentilePlace(count, fraction, false).between(low, high);
}

}  // namespace

Kernels statistic_kernels() {
  return {kernel(Function::AddMoments, add_moments),
          kernel(Function::FromMoments, from_moments),
          kernel(Function::NumberFromMoments, number_from_moments),
          kernel(Function::PercentileRank, percentile_rank),
          kernel(Function::Interpolate, interpolate),
          kernel(Function::InterpolateFloat, interpolate_float)};
}

}  // namespace firn::kernels
