// A group that has lost an extreme takes its least and greatest values from the ends of an ordered index.
#include "delta/rules/extremes.h"

#include <algorithm>

#include "delta/rules/groups.h"

namespace firn::delta {

using namespace plan;

namespace {

/// Returns rows of the `wanted` groups that have all their extremes.
PlanRef candidates(const std::vector<AggregateCall>& extremes, const Columns& keys, const Delta& input,
                   const PlanRef& wanted, bool seeks) {
  // Each value needs an index of its own.
  constexpr std::size_t kMostIndexes = 8;
  std::vector<SeekRequest> requests;
  for (const AggregateCall& call : extremes) {
    const ExprRef& value = call.args.front();
    auto request =
        std::ranges::find_if(requests, [&](const SeekRequest& each) { return equal(each.order[0].value, value); });
    if (request == requests.end()) request = requests.insert(request, {{{value}}});
    request->stretches.push_back(extreme_row(value->type, call.function == AggregateFunction::Max));
    if (requests.size() > kMostIndexes) break;
  }
  if (!seeks || requests.size() > kMostIndexes || !can_count_rows(input.after)) requests = {SeekRequest{}};
  std::vector<PlanRef> parts;
  parts.reserve(requests.size());
  for (const SeekRequest& request : requests)
    parts.push_back(look_up(input.after, Lookup::by_columns(wanted, keys, request)));
  return stack(parts, input.after->columns);
}

}  // namespace

PlanRef with_found_extremes(const RefreshStage& stage, const Delta& input, const PlanRef& groups, const Column& lost,
                            bool seeks) {
  const auto& node = std::get<Aggregate>(stage.core->node);
  std::vector<AggregateCall> extremes;
  Columns results;
  for (std::size_t i = 0; i < node.calls.size(); ++i) {
    if (!is_extreme(node.calls[i])) continue;
    extremes.push_back(node.calls[i]);
    results.push_back(stage.core->columns[node.keys.size() + i]);
  }
  const Columns state = stage.state();
  Columns others = state;
  std::erase_if(others, [ids = ids_of(results)](const Column& column) { return ids.contains(column.id); });
  const PlanRef all = spool(keep(groups, merge(state, {lost})));
  const PlanRef wanted = spool(keep(filter(all, ref(lost)), others));
  const Copy found(aggregate(candidates(extremes, node.keys, input, wanted, seeks), node.keys, extremes, results));
  Assignments values;
  for (const Column& result : results) values.push_back({result, found[result]});
  const PlanRef mended = extend(join(JoinKind::Left, wanted, found.plan, found.same(node.keys)), values);
  return stack({filter(all, negation(ref(lost))), mended}, state);
}

}  // namespace firn::delta
