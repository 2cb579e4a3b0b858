#include "runtime/operators/numbers.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "types/decimal.h"

namespace firn::runtime {

using plan::Function;

namespace {

/// `step` stores its result, and returns whether that overflowed.
template <class Step>
ColumnVector combine(const ColumnVector& left, const ColumnVector& right, const Step& step) {
  const auto attempt = [&]<class Values>(const Values& first, const Values& second) -> std::optional<ColumnVector> {
    if constexpr (std::is_same_v<Values, Strings>) {
      throw Declined();
    } else {
      Values results(first.size() == 1 ? second.size() : first.size());
      const bool overflows = for_each_pair(
          first, second, [&](std::size_t row, auto one, auto other) { return step(one, other, &results[row]); });
      return overflows ? std::nullopt : std::optional(ColumnVector{std::move(results)});
    }
  };
  std::optional<ColumnVector> result = with_both(left, right, attempt);
  if (!result) {
    ColumnVector wide = left;
    wide.widen();
    result = with_both(wide, right, attempt);
  }
  if (!result) throw Declined();
  result->nulls = either_null(left, right);
  result->clear_nulls();
  result->narrow_if_possible();
  return *std::move(result);
}

constexpr auto kAdd = [](auto a, auto b, auto* sum) { return __builtin_add_overflow(a, b, sum); };
constexpr auto kSubtract = [](auto a, auto b, auto* difference) { return __builtin_sub_overflow(a, b, difference); };
constexpr auto kMultiply = [](auto a, auto b, auto* product) { return __builtin_mul_overflow(a, b, product); };

ColumnVector exact_results(Function function, const Typed& left, const Typed& right, int scale) {
  if (function == Function::Multiply) return combine(*left.values, *right.values, kMultiply);
  const ColumnVectorRef first = at_scale(left, scale);
  const ColumnVectorRef second = at_scale(right, scale);
  return function == Function::Add ? combine(*first, *second, kAdd) : combine(*first, *second, kSubtract);
}

double real_of(std::int64_t bits) { return std::bit_cast<double>(bits); }

ColumnVector float_results(Function function, const ColumnVector& left, const ColumnVector& right) {
  Words results(left.size() == 1 ? right.size() : left.size());
  const bool overflows =
      for_each_pair(left.words(), right.words(), [&](std::size_t row, std::int64_t one, std::int64_t other) {
        const double result = function == Function::Add        ? real_of(one) + real_of(other)
                              : function == Function::Subtract ? real_of(one) - real_of(other)
                                                               : real_of(one) * real_of(other);
        results[row] = std::bit_cast<std::int64_t>(result);
        return !std::isfinite(result);
      });
  if (overflows) throw Declined();
  ColumnVector result{std::move(results), either_null(left, right)};
  result.clear_nulls();
  return result;
}

ColumnVectorRef checked(ColumnVector numbers, int precision) {
  if (!fits_precision(numbers, precision)) throw Declined();
  return share(std::move(numbers));
}

}  // namespace

ColumnVectorRef at_scale(const Typed& numbers, int scale) {
  if (scale == numbers.type.scale) return numbers.values;
  if (scale < numbers.type.scale) throw Declined();
  const ColumnVector factor = ColumnVector::filled(power_of_ten(scale - numbers.type.scale), Type::number(), 1);
  return checked(combine(*numbers.values, factor, kMultiply), kMaxPrecision);
}

// Within these bounds both operands are exact, and the quotient is the nearest FLOAT. Beyond them DuckDB's result
// depends on the width in which it holds the number.
ColumnVectorRef as_floats(const Typed& numbers) {
  constexpr std::int64_t kMostExact = (std::int64_t{1} << 53) - 1;
  constexpr int kMostExactScale = 22;
  if (numbers.type.kind == TypeKind::Float) return numbers.values;
  if (numbers.values->is_wide() || numbers.type.scale > kMostExactScale) throw Declined();
  const auto unit = static_cast<double>(power_of_ten(numbers.type.scale));
  ColumnVector result = *numbers.values;
  for (std::int64_t& word : std::get<Words>(result.values)) {
    if (word > kMostExact || word < -kMostExact) throw Declined();
    word = std::bit_cast<std::int64_t>(static_cast<double>(word) / unit);
  }
  return share(std::move(result));
}

ColumnVectorRef calculate(Function function, const Typed& left, const Typed& right, const Type& result) {
  if (result.kind == TypeKind::Float) return share(float_results(function, *as_floats(left), *as_floats(right)));
  return checked(exact_results(function, left, right, result.scale), result.precision);
}

ColumnVectorRef calculate(Function function, const Typed& numbers, const Type& result) {
  const bool negates = function == Function::Negate;
  if (result.kind == TypeKind::Number) {
    const ColumnVector factors = negates ? ColumnVector{Words(1, -1)} : signs(numbers);
    return checked(combine(*at_scale(numbers, result.scale), factors, kMultiply), result.precision);
  }
  ColumnVector reals = *as_floats(numbers);
  for (std::int64_t& word : std::get<Words>(reals.values))
    word = std::bit_cast<std::int64_t>(negates ? -real_of(word) : std::abs(real_of(word)));
  reals.clear_nulls();
  return share(std::move(reals));
}

ColumnVector signs(const Typed& numbers) {
  const auto sign_of = [](auto value) { return (value > 0 ? 1 : 0) - (value < 0 ? 1 : 0); };
  const ColumnVector& values = *numbers.values;
  Words result(values.size());
  for (std::size_t row = 0; row < result.size(); ++row)
    result[row] =
        numbers.type.kind == TypeKind::Float ? sign_of(real_of(values.words()[row])) : sign_of(values.integer(row));
  return {std::move(result), values.nulls};
}

bool fits_precision(const ColumnVector& numbers, int precision) {
  const auto are_within = [](const auto& values, auto bound) {
    bool fits = true;
    for (const auto value : values) fits &= value < bound && value > -bound;
    return fits;
  };
  const Int128 bound = power_of_ten(precision);
  if (const auto* wide = std::get_if<WideWords>(&numbers.values)) return are_within(*wide, bound);
  return precision > Type::counter().precision || are_within(numbers.words(), static_cast<std::int64_t>(bound));
}

}  // namespace firn::runtime
