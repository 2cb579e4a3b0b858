// A function in Python or JavaScript may give another result each time, whatever it declares. If a refresh ran it again
// on a row that leaves, it might subtract what was never added. So each call moves into a projection of its own, which
// becomes a refresh stage, and the operators above read its stored results.

#include <algorithm>

#include "delta/clock.h"
#include "delta/cut.h"
#include "delta/prepare/passes.h"
#include "delta/relational.h"
#include "plan/build.h"
#include "plan/split.h"
#include "plan/traverse.h"

namespace firn::delta {

using namespace plan;

namespace {

/// Returns the rows with a column for each of `calls`. A stage cannot read the clock as it stores a row, so the
/// readings come from below.
PlanRef with_results(const PlanRef& rows, Assignments calls) {
  Assignments readings;
  for (Assignment& each : calls) {
    each.expr = substitute(each.expr, [&](const ExprRef& part) {
      return is_clock_only(part) && !calls_user_code(part) ? ref(readings.emplace_back(assign(part)).column) : nullptr;
    });
  }
  return extend(extend(rows, readings), calls);
}

PlanRef isolate_in_projection(const PlanRef& plan, const Project& node) {
  Assignments outputs = assignments_of(*plan);
  Assignments calls;
  for (Assignment& output : outputs) {
    if (calls_user_code(output.expr)) output.expr = ref(calls.emplace_back(assign(output.expr)).column);
  }
  return project(with_results(node.input, calls), outputs);
}

/// The other conditions come first, so that the code runs on no row that they drop.
PlanRef isolate_in_filter(const PlanRef& rows, const ExprRef& predicate) {
  Exprs others = conjuncts(predicate);
  const auto calling = std::ranges::stable_partition(others, std::not_fn(calls_user_code));
  if (calling.empty()) return filter(rows, predicate);
  // As the condition of a CASE, AND and OR stop early, as they do in a filter.
  const Assignment passes = assign(if_else(all_of({calling.begin(), calling.end()}), boolean(true), boolean(false)));
  others.erase(calling.begin(), calling.end());
  return filter(with_results(filter(rows, all_of(others)), {passes}), ref(passes.column));
}

PlanRef isolate_in_join(const PlanRef& plan, const Join& node) {
  const ColumnSet left = ids_of(node.left->columns);
  const ColumnSet right = ids_of(node.right->columns);
  Assignments of_left;
  Assignments of_right;
  // A part that only some pairs evaluate stays in place, since it could fail on the other rows.
  const std::function<ExprRef(const ExprRef&)> lift = [&](const ExprRef& part) -> ExprRef {
    if (!calls_user_code(part)) return part;
    if (reads_only(part, left) || reads_only(part, right))
      return ref((reads_only(part, left) ? of_left : of_right).emplace_back(assign(part)).column);
    Call rest = std::get<Call>(part->node);
    for (std::size_t i = 0; i < rest.args.size(); ++i) {
      if (is_always_evaluated(rest.function, i)) rest.args[i] = lift(rest.args[i]);
    }
    return std::make_shared<const Expr>(Expr{std::move(rest), part->type, part->origin});
  };
  Exprs on = conjuncts(node.on);
  std::ranges::transform(on, on.begin(), lift);
  const auto of_pairs = std::ranges::stable_partition(on, std::not_fn(calls_user_code));
  if (!of_pairs.empty() && node.kind != JoinKind::Inner) {
    throw NoRule(
        "A function in Python or JavaScript that depends on both sides of an outer join or of a subquery has no "
        "incremental rule.");
  }
  const ExprRef later = all_of({of_pairs.begin(), of_pairs.end()});
  on.erase(of_pairs.begin(), of_pairs.end());
  return isolate_in_filter(
      join_like(*plan, with_results(node.left, of_left), with_results(node.right, of_right), all_of(on)), later);
}

bool has_user_call(const Plan& plan) { return std::ranges::any_of(expressions(plan), calls_user_code); }

PlanRef isolate_calls(const PlanRef& plan) {
  if (const auto* node = plan->as<Recursive>(); node != nullptr && any_node(node->step, has_user_call))
    throw NoRule("A function in Python or JavaScript in the step of a recursive CTE has no incremental rule.");
  if (!has_user_call(*plan)) return plan;
  if (const auto* node = plan->as<Project>()) return isolate_in_projection(plan, *node);
  if (const auto* node = plan->as<Filter>())
    return keep(isolate_in_filter(node->input, node->predicate), plan->columns);
  return keep(isolate_in_join(plan, std::get<Join>(plan->node)), plan->columns);
}

}  // namespace

PlanRef isolate_user_calls(const PlanRef& plan) {
  return any_node(plan, has_user_call) ? Rewriter(isolate_calls)(plan) : plan;
}

}  // namespace firn::delta
