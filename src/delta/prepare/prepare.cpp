#include "delta/prepare/passes.h"
#include "delta/relational.h"
#include "delta/rules/partitions.h"

namespace firn::delta {

using namespace plan;

namespace {

/// Puts the bound of a top-k in a filter of its own, right above its window.
PlanRef isolate_top(const PlanRef& plan) {
  const auto* node = plan->as<Filter>();
  if (node == nullptr || top_of(plan)) return plan;
  Exprs rest = conjuncts(node->predicate);
  for (auto conjunct = rest.begin(); conjunct != rest.end(); ++conjunct) {
    const std::optional<RankBound> bound = rank_bound(node->input, *conjunct);
    if (!bound) continue;
    if (bound->exact) rest.erase(conjunct);
    return filter(keep_top(node->input, bound->top), all_of(rest));
  }
  return plan;
}

PlanRef pruned(const PlanRef& plan) { return prune_columns(plan, plan->columns); }

/// Applies a pass that does not enter common tables to each of them, and to the plan.
PlanRef in_each_part(const PlanRef& plan, const PlanMap& pass) {
  std::map<PlanRef, PlanRef> done;
  const auto apply = [&](const PlanRef& part) {
    PlanRef& result = done[part];
    if (!result) result = keep(pass(part), part->columns);
    return result;
  };
  return apply(Rewriter(
      [&](const PlanRef& node) { return node->as<Shared>() != nullptr ? map_inputs(node, apply) : node; })(plan));
}

}  // namespace

PlanRef prepare(const PlanRef& query, const Rewrites& rewrites) {
  const auto with_own_columns = [&](const PlanRef& plan) { return keep(plan, query->columns); };
  PlanRef plan = with_own_columns(decorrelate(inline_common_tables(simplify_operators(query))));
  // Columns are pruned here too, so that a call which nobody reads does not decide how its aggregate is maintained.
  plan = narrow_common_tables(
      plan, [](const PlanRef& part) { return prune_columns(hoist_clock(push_predicates(part)), part->columns); });
  if (rewrites.aggregates_first) plan = aggregate_below_outer_joins(plan);
  if (rewrites.is_selective) plan = narrow_groups(plan, rewrites.is_selective);
  if (const PlanRef joined = join_partition_totals(plan, rewrites.folds_statistics); joined != plan)
    plan = in_each_part(with_own_columns(joined), push_predicates);
  plan = split_distinct_aggregates(split_statistics(plan, rewrites.folds_statistics));
  plan = Rewriter(isolate_top)(in_each_part(with_own_columns(plan), pruned));
  return with_own_columns(isolate_user_calls(split_long_joins(store_for_seeks(plan, rewrites))));
}

}  // namespace firn::delta
