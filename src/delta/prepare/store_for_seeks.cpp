// The rules for matches, extremes, percentiles and top rows each want one or two rows of a group that may be very
// large. An index can give those only if the rows are stored, so a join below such a rule gets a refresh stage of its
// own.
#include <algorithm>

#include "delta/prepare/passes.h"
#include "delta/relational.h"
#include "delta/rules/groups.h"
#include "delta/rules/partitions.h"
#include "plan/statistics.h"

namespace firn::delta {

using namespace plan;

namespace {

/// Returns whether the plan will read its rows straight from tables and stages.
bool is_stored(const PlanRef& plan) {
  if (plan->as<Join>() != nullptr || plan->as<Flatten>() != nullptr) return false;
  const bool passes = plan->as<Project>() != nullptr || plan->as<Filter>() != nullptr ||
                      plan->as<UnionAll>() != nullptr || plan->as<Barrier>() != nullptr;
  return !passes || std::ranges::all_of(inputs(*plan), is_stored);
}

/// Returns a node over its input's stored rows, if that input has groups long enough for it to pay.
PlanRef over_stored_input(const PlanRef& plan, const Columns& keys, const Rewrites& rewrites) {
  const PlanRef input = inputs(*plan).front();
  if (is_stored(input) || !(keys.empty() || (rewrites.repeats_often && rewrites.repeats_often(keep(input, keys)))))
    return plan;
  Columns columns = input->columns;
  if (plan->as<Aggregate>() != nullptr)
    std::erase_if(columns, [read = columns_read(*plan)](const Column& column) { return !read.contains(column.id); });
  return map_inputs(plan, [&](const PlanRef& /*same*/) { return rename(shared(keep(input, columns)), columns); });
}

/// Returns a semi, anti or mark join with one right row for each key, which a stored count of its matches keeps.
PlanRef with_counted_matches(const PlanRef& plan, const Join& node) {
  const bool only_tests = node.kind == JoinKind::Semi || node.kind == JoinKind::Anti || node.kind == JoinKind::Mark;
  if (!only_tests || is_stored(node.right) || can_fail(node.on)) return plan;
  const std::optional<SimpleMatch> match = SimpleMatch::of(node.on, node.left->columns, node.right->columns);
  if (!match) return plan;
  Exprs on = conjuncts(node.on);
  std::erase_if(on, [right = ids_of(node.right->columns)](const ExprRef& test) { return reads_any(test, right); });
  Assignments values;
  const auto stored = [&](const ExprRef& value) { return ref(values.emplace_back(assign(value)).column); };
  for (const Equality& key : match->keys) on.push_back(Equality{key.first, stored(key.second), key.null_safe}.test());
  if (match->bound) on.push_back(match->bound->test(match->bound->first, stored(match->bound->second)));
  if (values.empty()) return plan;
  const PlanRef rows = project(node.right, values);
  return join_like(*plan, node.left, distinct(rows, rows->columns), all_of(on));
}

}  // namespace

PlanRef store_for_seeks(const PlanRef& plan, const Rewrites& rewrites) {
  return Rewriter([&](const PlanRef& node) {
    if (const auto* found = node->as<Join>()) return with_counted_matches(node, *found);
    if (top_of(node)) {
      return map_inputs(node, [&](const PlanRef& ranked) {
        return over_stored_input(ranked, std::get<Window>(ranked->node).partition, rewrites);
      });
    }
    const auto* found = node->as<Aggregate>();
    const auto is_sought = [](const AggregateCall& call) { return is_extreme(call) || is_percentile(call); };
    const bool seeks =
        found != nullptr && std::ranges::any_of(found->calls, is_sought) && can_fold(*found, rewrites.folds_statistics);
    return seeks ? over_stored_input(node, found->keys, rewrites) : node;
  })(plan);
}

}  // namespace firn::delta
