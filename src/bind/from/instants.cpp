#include "bind/from/instants.h"

namespace firn::bind {

plan::ExprRef as_key(const plan::ExprRef& value) {
  if (!may_have_offset(value->type)) return value;
  if (value->type.is_semi_structured()) return plan::call(plan::Function::ByInstants, {value}, value->type);
  return plan::call(plan::Function::Cast, {value}, Type::timestamp_ltz());
}

plan::ExprRef with_offsets(const plan::ExprRef& value) {
  if (!value->type.is_semi_structured()) return value;
  return plan::call(plan::Function::NullIf, {value, as_key(value)}, value->type);
}

plan::ExprRef shown_key(const plan::ExprRef& key, const plan::ExprRef& least) {
  return key->type.is_semi_structured() ? plan::coalesce(least, key) : least;
}

plan::PlanRef aggregate_by_value(const plan::PlanRef& rows, const plan::Columns& keys,
                                 std::vector<plan::AggregateCall> calls) {
  plan::Columns results;
  for (const plan::AggregateCall& call : calls) results.push_back(plan::Column::fresh(call.type));
  const plan::Columns asked = results;
  plan::Columns grouped = keys;
  plan::Columns shown = keys;
  plan::Assignments inputs;
  plan::Assignments outputs;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (!may_have_offset(keys[i].type)) continue;
    const plan::ExprRef key = plan::ref(keys[i]);
    grouped[i] = inputs.emplace_back(plan::assign(as_key(key))).column;
    const plan::Column candidate = inputs.emplace_back(plan::assign(with_offsets(key))).column;
    calls.push_back({plan::AggregateFunction::Min, {plan::ref(candidate)}, key->type});
    const plan::ExprRef least = plan::ref(results.emplace_back(plan::Column::fresh(key->type)));
    shown[i] = outputs.emplace_back(plan::assign(shown_key(plan::ref(grouped[i]), least))).column;
  }
  const plan::PlanRef groups = plan::aggregate(plan::extend(rows, inputs), grouped, std::move(calls), results);
  return plan::keep(plan::extend(groups, outputs), plan::merge(shown, asked));
}

}  // namespace firn::bind
