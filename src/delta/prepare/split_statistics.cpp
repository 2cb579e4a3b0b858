// A sum of FLOATs, a variance and their kin cannot take a row out again, but their exact moments can. Likewise a
// running average cannot be carried on from an earlier row, but its sum and its count can.
#include <algorithm>

#include "delta/prepare/passes.h"
#include "delta/prepare/two_steps.h"
#include "delta/rules/groups.h"
#include "delta/rules/window_calls.h"
#include "plan/statistics.h"

namespace firn::delta {

using namespace plan;

namespace {

PlanRef of_aggregate(const PlanRef& plan, const Aggregate& node) {
  if (std::ranges::none_of(node.calls, [](const AggregateCall& call) { return moments_for(call).has_value(); }))
    return plan;
  CallList parts;
  Exprs values;
  for (const AggregateCall& call : node.calls) {
    const std::optional<AggregateCall> moments = moments_for(call);
    values.push_back(moments ? from_moments(call, parts.add(*moments)) : parts.add(call));
  }
  return in_place_of(*plan, parts.over(node.input, node.keys), values);
}

PlanRef of_window(const PlanRef& plan, const Window& node, bool folds_statistics) {
  std::vector<WindowCall> calls;
  Columns results;
  Assignments derived;
  const Columns outputs = last_columns(plan, node.calls.size());
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const WindowCall& each = node.calls[i];
    const auto with_call = [&](const AggregateCall& part) { return WindowCall{part, each.order, each.frame}; };
    const auto add = [&](const AggregateCall& part) {
      calls.push_back(with_call(part));
      return ref(results.emplace_back(Column::fresh(part.type)));
    };
    const std::optional<AggregateCall> moments = folds_statistics ? moments_for(each.call) : std::nullopt;
    const bool averages = each.call.function == AggregateFunction::Avg && is_foldable(each.call);
    if (!reach_of(each) && moments && reach_of(with_call(*moments))) {
      derived.push_back({outputs[i], from_moments(each.call, add(*moments))});
    } else if (!reach_of(each) && averages && reach_of(with_call(sum_for(each.call)))) {
      const ExprRef count = add({AggregateFunction::Count, each.call.args, Type::counter()});
      derived.push_back({outputs[i], average(add(sum_for(each.call)), count, each.call.type)});
    } else {
      calls.push_back(each);
      results.push_back(outputs[i]);
    }
  }
  if (derived.empty()) return plan;
  return keep(extend(window(node.input, node.partition, std::move(calls), std::move(results)), derived), plan->columns);
}

}  // namespace

PlanRef split_statistics(const PlanRef& plan, bool folds_statistics) {
  return Rewriter([&](const PlanRef& node) {
    if (const auto* found = node->as<Window>()) return of_window(node, *found, folds_statistics);
    const auto* found = node->as<Aggregate>();
    return found != nullptr && folds_statistics ? of_aggregate(node, *found) : node;
  })(plan);
}

}  // namespace firn::delta
