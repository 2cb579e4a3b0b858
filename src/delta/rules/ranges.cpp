// A range join finds a changed row's matches in an ordered index. Where the sought rows have a value between two
// bounds, those are one stretch of it. Where they have the two bounds themselves, they are intervals that hold the
// value.
#include "delta/rules/ranges.h"

#include <algorithm>

namespace firn::delta {

using namespace plan;

namespace {

Range between(const Inequality& lower, const Inequality& upper, const ExprRef& interval_end) {
  return {{{{upper.first}}, {{.from = {lower.second}, .to = {upper.second}}}, interval_end},
          all_of({is_not_null(lower.second), is_not_null(upper.second)})};
}

/// An index classes intervals by their length, which takes whole numbers.
bool can_be_interval(const Type& start, const Type& end) {
  const bool is_count = start.kind == TypeKind::Number || start.kind == TypeKind::Date || start.has_time_of_day();
  return is_count && start.kind == end.kind && (start.kind != TypeKind::Number || start.scale == end.scale);
}

}  // namespace

Range narrowest_range(const std::vector<Inequality>& bounds) {
  std::optional<Range> intervals;
  for (const Inequality& lower : bounds) {
    for (const Inequality& upper : bounds) {
      if (!lower.first_is_above || upper.first_is_above) continue;
      if (equal(without_widening(lower.first), without_widening(upper.first))) return between(lower, upper, nullptr);
      if (!intervals && can_be_interval(upper.first->type, lower.first->type))
        intervals = between(lower, upper, lower.first);
    }
  }
  if (intervals || bounds.empty()) return intervals.value_or(Range{});
  const Inequality& only = bounds.front();
  const Stretch stretch = only.first_is_above
                              ? Stretch{.from = {only.second}, .skips_from = only.is_strict}
                              : Stretch{.from = {null_of(only.first->type)}, .to = {only.second}, .skips_from = true};
  return {{{{only.first}}, {stretch}}, is_not_null(only.second)};
}

}  // namespace firn::delta
