#include "engine/memory/numbers.h"

#include <algorithm>
#include <optional>

#include "types/decimal.h"

namespace firn::engine::memory {
namespace {

/// `step` stores its result, and returns whether that overflowed.
template <class Step>
ColumnVector combine(const ColumnVector& left, const ColumnVector& right, const Step& step) {
  const auto attempt = [&]<class Values>(const Values& first, const Values& second) -> std::optional<ColumnVector> {
    if constexpr (std::is_same_v<Values, Strings>) {
      throw Declined();
    } else {
      Values results(first.size());
      bool overflows = false;
      for (std::size_t row = 0; row < results.size(); ++row) overflows |= step(first[row], second[row], &results[row]);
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

ColumnVector quotients(const Numbers& left, const Numbers& right, int scale) {
  for (std::size_t row = 0; row < left.cells->size(); ++row) {
    const bool is_zero = std::holds_alternative<Words>(right.cells->values)
                             ? right.cells->words()[row] == 0
                             : std::get<WideWords>(right.cells->values)[row] == 0;
    if (is_zero && !left.cells->is_null(row) && !right.cells->is_null(row)) throw Declined();
  }
  return combine(*left.cells, *right.cells, [&](auto dividend, auto divisor, auto* quotient) {
    const auto digits = divisor == 0 ? 0 : divide({dividend, left.scale}, {divisor, right.scale}, scale);
    return !digits || __builtin_add_overflow(*digits, 0, quotient);
  });
}

ColumnVector results_of(plan::Function function, const Numbers& left, const Numbers& right, int scale) {
  if (function == plan::Function::Multiply) {
    if (left.scale + right.scale != scale) throw Declined();
    return combine(*left.cells, *right.cells, kMultiply);
  }
  if (function == plan::Function::Divide) {
    if (scale < left.scale) throw Declined();
    return quotients(left, right, scale);
  }
  const ColumnVectorRef first = at_scale(left, scale);
  const ColumnVectorRef second = at_scale(right, scale);
  return function == plan::Function::Add ? combine(*first, *second, kAdd) : combine(*first, *second, kSubtract);
}

}  // namespace

Buffer<std::uint8_t> either_null(const ColumnVector& first, const ColumnVector& second) {
  if (first.nulls.empty()) return second.nulls;
  Buffer<std::uint8_t> nulls = first.nulls;
  for (std::size_t row = 0; row < second.nulls.size(); ++row) nulls[row] |= second.nulls[row];
  return nulls;
}

ColumnVectorRef at_scale(const Numbers& numbers, int scale) {
  if (scale == numbers.scale) return numbers.cells;
  if (scale < numbers.scale) throw Declined();
  const ColumnVector factor =
      ColumnVector::filled(power_of_ten(scale - numbers.scale), Type::number(), numbers.cells->size());
  ColumnVector scaled = combine(*numbers.cells, factor, kMultiply);
  require_precision(scaled, kMaxPrecision);
  return share(std::move(scaled));
}

ColumnVectorRef calculate(plan::Function function, const Numbers& left, const Numbers& right, const Type& result) {
  ColumnVector cells = results_of(function, left, right, result.scale);
  require_precision(cells, result.precision);
  return share(std::move(cells));
}

void require_precision(const ColumnVector& cells, int precision) {
  const auto check = [](const auto& values, auto bound) {
    bool fits = true;
    for (const auto value : values) fits &= value < bound && value > -bound;
    if (!fits) throw Declined();
  };
  const Int128 bound = power_of_ten(precision);
  if (const auto* wide = std::get_if<WideWords>(&cells.values)) {
    check(*wide, bound);
  } else if (precision <= Type::counter().precision) {
    check(cells.words(), static_cast<std::int64_t>(bound));
  }
}

}  // namespace firn::engine::memory
