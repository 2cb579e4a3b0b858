// Aggregation, and COUNT, SUM of exact numbers, MIN and MAX.
#include "runtime/operators/casts.h"
#include "runtime/operators/groups.h"
#include "runtime/operators/numbers.h"
#include "runtime/operators/operators.h"
#include "runtime/operators/statistics.h"

namespace firn::runtime {

using namespace plan;

namespace {

/// `values` is null for COUNT(*).
Words counts(const ColumnVector* values, const Rows& groups, std::size_t count) {
  Words totals(count, 0);
  if (values == nullptr || values->nulls.empty()) {
    for (const std::uint32_t group : groups) ++totals[group];
  } else {
    for (std::size_t row = 0; row < groups.size(); ++row) totals[groups[row]] += 1 - values->nulls[row];
  }
  return totals;
}

ColumnVector sums(const ColumnVector& values, const Rows& groups, std::size_t count) {
  WideWords totals(count, 0);
  if (const auto* wide = std::get_if<WideWords>(&values.values)) {
    for (std::size_t row = 0; row < groups.size(); ++row) {
      if (__builtin_add_overflow(totals[groups[row]], (*wide)[row], &totals[groups[row]])) throw Declined();
    }
  } else {
    const Words& words = values.words();
    for (std::size_t row = 0; row < groups.size(); ++row) totals[groups[row]] += words[row];
  }
  ColumnVector result{std::move(totals)};
  result.narrow_if_possible();
  if (values.nulls.empty() && !groups.empty()) return result;
  for (const std::int64_t known : counts(&values, groups, count)) result.nulls.push_back(known == 0 ? 1 : 0);
  return result;
}

/// Returns the row of each group that has its least or its greatest value.
Rows extremes(const ColumnVector& keys, bool greatest, const Rows& groups, std::size_t count) {
  Rows best(count, kNoRow);
  std::visit(
      [&](const auto& values) {
        for (std::uint32_t row = 0; row < groups.size(); ++row) {
          if (keys.is_null(row)) continue;
          std::uint32_t& held = best[groups[row]];
          if (held == kNoRow || (greatest ? values[held] < values[row] : values[row] < values[held])) held = row;
        }
      },
      keys.values);
  return best;
}

}  // namespace

bool can_aggregate(const AggregateCall& call) {
  if (call.distinct) return false;
  if (is_moments(call) || is_percentile(call)) return true;
  if (call.args.size() > 1) return false;
  if (call.function == AggregateFunction::Sum) return call.type.kind == TypeKind::Number;
  const bool is_extreme = call.function == AggregateFunction::Min || call.function == AggregateFunction::Max;
  return is_extreme ? !call.type.is_semi_structured() : call.function == AggregateFunction::Count;
}

ColumnVector aggregated(const AggregateCall& call, const RowSet& input, const Rows& groups, std::size_t count,
                        Workspace& workspace) {
  if (is_moments(call)) return moments_by_group(MomentsReader(call, input, workspace), groups, count, workspace.arena);
  const ColumnVectorRef values = call.args.empty() ? nullptr : evaluate(call.args[0], input, workspace);
  if (call.function == AggregateFunction::Count) return {counts(values.get(), groups, count)};
  const ColumnVectorRef typed = conformed(values, call.args[0]->type, call.type);
  if (is_percentile(call)) return percentiles_by_group(call, *typed, groups, count, workspace.arena);
  if (call.function != AggregateFunction::Sum) {
    return gather(*typed,
                  extremes(*comparable(typed, call.type), call.function == AggregateFunction::Max, groups, count));
  }
  ColumnVector totals = sums(*typed, groups, count);
  if (!fits_precision(totals, call.type.precision)) throw Declined();
  return totals;
}

RowSet run_aggregate(const Plan& plan, const RowSet& input, Workspace& workspace) {
  const auto& node = std::get<Aggregate>(plan.node);
  const Groups groups(input.keys(node.keys), input.rows());
  const RowSet firsts = input.pick(groups.first_rows());
  RowSet result(node.keys.empty() ? 1 : groups.count());
  for (const Column& key : node.keys) result.add(key.id, firsts, key.id);
  for (std::size_t i = 0; i < node.calls.size(); ++i) {
    result.add(plan.columns[node.keys.size() + i].id,
               share(aggregated(node.calls[i], input, groups.of_rows(), result.rows(), workspace)));
  }
  return result;
}

}  // namespace firn::runtime
