#include "plan/leakproof.h"

#include <algorithm>
#include <array>

#include "plan/build.h"
#include "plan/traverse.h"

namespace firn::plan {
namespace {

/// Leakproof functions are listed one by one, since a function that is otherwise total may refuse a result that is too
/// long.
bool is_leakproof_function(Function function) {
  using enum Function;
  constexpr std::array kLeakproof{And,    Or,         Not,      IsNull,       Same,   Equal,    NotEqual,
                                  Less,   LessEqual,  Greater,  GreaterEqual, In,     Case,     Coalesce,
                                  NullIf, Clock,      Length,   Upper,        Lower,  TrimBoth, Like,
                                  ILike,  StartsWith, EndsWith, Contains,     Member, Extract,  ByInstants};
  return std::ranges::find(kLeakproof, function) != kLeakproof.end();
}

/// Looks at this node of an expression alone, and not at its arguments or at a subquery's plan.
bool raises_by_itself(const Expr& expr) {
  if (const auto* subquery = expr.as<Subquery>()) return subquery->kind == Subquery::Kind::Scalar;
  const auto* call = expr.as<Call>();
  if (call == nullptr) return false;
  if (call->function == Function::Cast) return !is_widening(call->args.front()->type, expr.type);
  return !is_leakproof_function(call->function);
}

bool raises_in_aggregate(const AggregateCall& call) {
  using enum AggregateFunction;
  constexpr std::array kSafe{Count, Min, Max, First, RowNumber, Rank, DenseRank, FirstValue, LastValue};
  return std::ranges::find(kSafe, call.function) == kSafe.end();
}

bool raises_in_operator(const Plan& plan) {
  if (const auto* node = plan.as<Aggregate>()) return std::ranges::any_of(node->calls, raises_in_aggregate);
  if (const auto* node = plan.as<Window>())
    return std::ranges::any_of(node->calls, raises_in_aggregate, &WindowCall::call);
  return plan.as<FileScan>() != nullptr || plan.as<Recursive>() != nullptr ||
         std::ranges::any_of(expressions(plan), [](const ExprRef& expr) { return contains(expr, raises_by_itself); });
}

/// Returns the plan with `condition` also tested below each barrier whose rows can be dropped by it.
PlanRef with_condition(const PlanRef& plan, const ExprRef& condition) {
  if (!is_leakproof(condition) || !reads_only(condition, ids_of(plan->columns))) return plan;
  if (const auto* node = plan->as<Barrier>()) return barrier(filter(with_condition(node->input, condition), condition));
  const auto into = [](const ExprRef& wanted) {
    return [wanted](const PlanRef& input) { return with_condition(input, wanted); };
  };
  if (const auto* node = plan->as<Project>()) {
    std::map<ColumnId, ExprRef> definitions;
    for (std::size_t i = 0; i < node->exprs.size(); ++i) {
      // A computed column stays, so that the condition does not grow with each projection that it passes.
      if (node->exprs[i]->as<ColumnRef>() != nullptr) definitions[plan->columns[i].id] = node->exprs[i];
    }
    const auto is_plain = [&](ColumnId id) { return definitions.contains(id); };
    if (!std::ranges::all_of(columns_read(condition), is_plain)) return plan;
    return map_inputs(plan, into(replace_columns(condition, definitions)));
  }
  const auto* join = plan->as<Join>();
  if (plan->as<Filter>() != nullptr || (join != nullptr && join->kind == JoinKind::Inner))
    return map_inputs(plan, into(condition));
  if (join == nullptr || join->kind == JoinKind::Full) return plan;
  const PlanRef left = with_condition(join->left, condition);
  return left == join->left ? plan : join_like(*plan, left, join->right, join->on);
}

}  // namespace

bool is_leakproof(const ExprRef& expr) { return !has_subquery(expr) && !contains(expr, raises_by_itself); }

bool may_raise(const ExprRef& expr) { return may_raise(project(single_row(), {assign(expr)})); }

bool may_raise(const PlanRef& plan) { return any_node(plan, raises_in_operator); }

PlanRef filter_below_barriers(const PlanRef& plan) {
  return Rewriter([](const PlanRef& node) {
    const auto* test = node->as<Filter>();
    if (test == nullptr) return node;
    return map_inputs(node, [&](PlanRef input) {
      for (const ExprRef& condition : conjuncts(test->predicate)) input = with_condition(input, condition);
      return input;
    });
  })(plan);
}

}  // namespace firn::plan
