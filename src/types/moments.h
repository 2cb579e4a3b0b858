#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "types/exact_sum.h"
#include "types/value.h"

namespace firn {

/// Plans hold these by number, so the order never changes.
enum class Statistic : std::uint8_t {
  Sum,
  Mean,
  VarianceSample,
  VariancePopulation,
  Skew,
  Kurtosis,
  CovarianceSample,
  CovariancePopulation,
  Correlation,
};

/// The count of some FLOATs, or of the digits of some NUMBERs, and the exact sums of their powers. Each Statistic
/// follows from them with one rounding. They depend on the values alone, and not on their order or on those that were
/// added and taken out again.
class Moments {
 public:
  /// Adds a value's powers up to `degree`, which is 1, 2 or 4, or subtracts them.
  void add(double x, int degree, bool subtracts = false);
  /// Does the same with a NUMBER's digits. All the values must have one scale.
  void add_digits(Int128 digits, int degree, bool subtracts = false);
  /// Adds what a covariance or a correlation needs of a pair, or subtracts it.
  void add_pair(double x, double y, bool subtracts = false);
  void add(const Moments& other, bool subtracts = false);

  /// Returns nothing if there are too few values, or if they must vary and do not. `scale` is that of the NUMBERs whose
  /// digits were added.
  [[nodiscard]] std::optional<double> statistic(Statistic which, int scale = 0) const;
  /// Returns a variance or a kurtosis of NUMBERs as digits at `result_scale`. Throws if it needs more than 38 of them.
  [[nodiscard]] std::optional<Int128> statistic_digits(Statistic which, int scale, int result_scale) const;

  /// Dynamic tables store this form. Equal moments have equal bytes, and those of no values have none.
  [[nodiscard]] std::string bytes() const;
  static Moments of(std::string_view bytes);

 private:
  struct Quotient;

  /// Returns a statistic other than a sum or a mean before it is rounded. The values must be finite, and enough.
  [[nodiscard]] std::optional<Quotient> unrounded(Statistic which, int scale) const;
  ExactSum& sum(std::size_t index);
  [[nodiscard]] const ExactSum& sum(std::size_t index) const;
  /// Counts a value, and returns whether it is finite.
  bool count(double x, bool subtracts);

  std::int64_t count_ = 0;
  /// The numbers of values that are infinite, in each direction. NaN counts as both.
  std::int64_t above_ = 0, below_ = 0;
  /// For single values these are the sums of their powers, and for pairs those of x, xx, y, yy and xy.
  ExactSum first_;
  std::vector<ExactSum> later_;
};

}  // namespace firn
