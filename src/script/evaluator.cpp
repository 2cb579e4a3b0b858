#include "script/evaluator.h"

#include "base/scoped.h"
#include "execution/executor.h"
#include "script/statements.h"

namespace firn::script {

using namespace execution;

Variable Evaluator::value_of(const sql::Fragment& fragment) {
  frame_.enter(fragment);
  Bound& bound = bound_[fragment.number];
  if (!bound.was_tried || (bound.plain && !bound.plain->fits(frame_)))
    bound = {true, PlainExpression::bind(ctx_.state, frame_, fragment)};
  if (std::optional<Variable> value = bound.plain ? bound.plain->evaluate(ctx_.state, frame_) : std::nullopt)
    return *std::move(value);
  return by_query(fragment);
}

bool Evaluator::holds(const sql::Fragment& condition) {
  return converted(value_of(condition), Type::boolean(), ctx_.state.parameters.time_zone) == Value(true);
}

Variable Evaluator::by_query(const sql::Fragment& fragment) {
  SessionState& state = ctx_.state;
  const Request request{.others = state.request->others, .script = &frame_, .takes_bare_names = true};
  const Scoped own_request(state.request, &request);
  const sql::ExprPtr expr = sql::parse_expression(
      fragment.text, variable_text(state),
      {.conventions = state.parameters.conventions, .start = fragment.start, .strict = ctx_.strict()});
  const auto* call = expr->as<sql::Call>();
  if (call == nullptr || !sql::CallProcedure{*call}.is_of_system()) return query_values(ctx_, {expr}).front();
  // A system function takes only constants, and CALL computes them first.
  const Result result = state.services.executor.execute(state, {sql::CallProcedure{*call}, fragment.text}, ctx_.watch);
  return {result.rows.at(0).at(0), result.columns.at(0).type};
}

}  // namespace firn::script
