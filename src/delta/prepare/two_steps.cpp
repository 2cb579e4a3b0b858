#include "delta/prepare/two_steps.h"

#include "delta/rules/groups.h"
#include "plan/statistics.h"

namespace firn::delta {

using namespace plan;

ExprRef CallList::add(AggregateCall call) {
  results.push_back(Column::fresh(call.type));
  calls.push_back(std::move(call));
  return ref(results.back());
}

ExprRef add_up(const AggregateCall& call, const PartialResult& partial, CallList& upper) {
  if (call.function == AggregateFunction::Avg) {
    // The order of the two calls is part of the stored state's layout, so it is not left to the compiler.
    const ExprRef count = add_up({AggregateFunction::Count, call.args, Type::counter()}, partial, upper);
    return average(add_up(sum_for(call), partial, upper), count, call.type);
  }
  if (is_moments(call)) return upper.add({AggregateFunction::MomentsOfMoments, {partial(call)}, call.type});
  const ExprRef total =
      upper.add({is_extreme(call) ? call.function : AggregateFunction::Sum, {partial(call)}, call.type});
  return call.function == AggregateFunction::Count ? coalesce(total, integer(0)) : total;
}

PlanRef in_place_of(const Plan& original, const PlanRef& upper, const Exprs& values) {
  Assignments results;
  for (const Column& key : std::get<Aggregate>(original.node).keys) results.push_back({key, ref(key)});
  for (const ExprRef& value : values) results.push_back({original.columns[results.size()], value});
  return project(upper, results);
}

}  // namespace firn::delta
