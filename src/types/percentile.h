// Where a percentile lies among sorted values, and its value between two of them.
#pragma once

#include <cstdint>
#include <span>

#include "types/value.h"

namespace firn {

/// A percentile's place among some values in ascending order, counted from 0.
struct PercentilePlace {
  /// It lies between the values at these ranks, which are equal or next to each other.
  std::int64_t low = 0, high = 0;
  /// This is how far it lies towards the second, in units of 10^-15.
  std::int64_t weight = 0;

  /// A discrete percentile is one of the values, and counts from the top if `fraction` is negative. The fraction is
  /// taken as the decimal that was written, and not as the FLOAT nearest to that. There must be a value.
  PercentilePlace(std::int64_t count, double fraction, bool is_discrete);

  /// The digits of a NUMBER are rounded to the nearest.
  [[nodiscard]] Int128 between(Int128 first, Int128 second) const;
  [[nodiscard]] double between(double first, double second) const;
};

/// Returns the percentile of some values, which it reorders. There must be one.
Int128 percentile_of(std::span<Int128> values, double fraction, bool is_discrete);
double percentile_of(std::span<double> values, double fraction, bool is_discrete);

}  // namespace firn
