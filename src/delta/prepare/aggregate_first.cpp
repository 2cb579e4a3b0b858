// To tell whether a row of an outer join is padded, a refresh reads all of its matches, and there may be very many.
// Where the matches are only summed up, they are summed up by join key first, so that each row has at most one:
//
//   A LEFT JOIN B ON a = b, SUM(v) by k   =   A LEFT JOIN (B, SUM(v) AS s by b) ON a = b, SUM(s) by k
#include <algorithm>
#include <array>

#include "delta/clock.h"
#include "delta/prepare/passes.h"
#include "delta/prepare/two_steps.h"
#include "delta/relational.h"
#include "delta/rules/groups.h"

namespace firn::delta {

using namespace plan;

namespace {

/// The plan below the projections, and what each of their columns is over it.
struct Unprojected {
  PlanRef plan;
  Replacements definitions;

  explicit Unprojected(const PlanRef& top) : plan(top) {
    for (const Column& column : top->columns) definitions[column.id] = ref(column);
    for (; plan->as<Project>() != nullptr; plan = inputs(*plan).front()) {
      const Replacements layer = definitions_of(*plan);
      const auto is_computed = [](const auto& entry) { return !children(*entry.second).empty(); };
      // Substituting layers of computed expressions into one another could make them grow without bound.
      if (std::ranges::any_of(layer, is_computed) && std::ranges::any_of(definitions, is_computed)) return;
      for (auto& [id, expr] : definitions) expr = replace_columns(expr, layer);
    }
  }

  [[nodiscard]] ExprRef operator[](const ExprRef& expr) const { return replace_columns(expr, definitions); }
};

/// Returns whether the expression can fail in a way that `can_fail` ignores: by a result past 38 digits, or as a
/// constant that fails in a branch which only some rows take.
bool fails_rarely(const Expr& expr) {
  const auto* node = expr.as<Call>();
  if (node == nullptr) return false;
  if (std::ranges::all_of(node->args, [](const ExprRef& arg) { return columns_read(arg).empty(); })) return true;
  constexpr std::array kArithmetic{Function::Add, Function::Subtract, Function::Multiply, Function::Divide};
  return std::ranges::count(kArithmetic, node->function) > 0 && expr.type.kind == TypeKind::Number &&
         expr.type.precision == kMaxPrecision;
}

/// Returns whether the expression can move below the join. There it also meets rows that have no match, so it must not
/// be able to fail.
bool moves_below(const ExprRef& expr, const ColumnSet& side) {
  return reads_only(expr, side) && !can_fail(expr) && !contains(expr, fails_rarely) && !reads_clock(expr);
}

/// Returns what a call gives for the one row in which its argument, if it has one, is `argument`.
ExprRef of_one_row(const AggregateCall& call, const ExprRef& argument) {
  if (call.function != AggregateFunction::Count) return plan::call(Function::Cast, {argument}, call.type);
  return argument ? if_else(is_null(argument), integer(0), integer(1)) : integer(1);
}

class EarlyAggregate {
 public:
  EarlyAggregate(const Unprojected& input, const Join& node)
      : input_(input), join_(node), left_(ids_of(node.left->columns)), right_(ids_of(node.right->columns)) {}

  /// Returns the rewritten plan, or null unless the keys come from the left side and the aggregated values from the
  /// right.
  PlanRef rewrite(const Plan& plan) {
    const auto& node = std::get<Aggregate>(plan.node);
    const ExprRef on = condition();
    if (!on || !fits(node)) return nullptr;
    for (const Column& key : node.keys) above_.push_back({key, input_[ref(key)]});
    CallList upper;
    Exprs values;
    for (const AggregateCall& call : node.calls)
      values.push_back(add_up(call, [&](const AggregateCall& part) { return partial(part); }, upper));
    const PlanRef parts = lower_.over(project(join_.right, below_), keys_);
    return in_place_of(plan, upper.over(project(join(JoinKind::Left, join_.left, parts, on), above_), node.keys),
                       values);
  }

 private:
  [[nodiscard]] ExprRef argument_of(const AggregateCall& call) const {
    return call.args.empty() ? nullptr : input_[call.args.front()];
  }

  [[nodiscard]] bool fits(const Aggregate& node) const {
    const auto is_of_left = [&](const Column& key) { return reads_only(input_[ref(key)], left_); };
    const auto can_split = [&](const AggregateCall& call) {
      const ExprRef argument = argument_of(call);
      return is_foldable(call) &&
             (!argument || moves_below(argument, right_) || (is_extreme(call) && reads_only(argument, left_)));
    };
    const auto reads_right = [&](const AggregateCall& call) {
      return !call.args.empty() && reads_any(argument_of(call), right_);
    };
    return std::ranges::all_of(node.keys, is_of_left) && std::ranges::all_of(node.calls, can_split) &&
           std::ranges::any_of(node.calls, reads_right);
  }

  /// Returns the join's condition over the lower aggregate's keys, or null if it tests the right side other than by
  /// equality.
  ExprRef condition() {
    Exprs parts = conjuncts(join_.on);
    for (ExprRef& part : parts) {
      if (reads_only(part, left_)) continue;
      const std::optional<Equality> key = as_equality(part, left_, right_);
      if (!key || !moves_below(key->second, right_) || key->second->type.is_semi_structured()) return nullptr;
      keys_.push_back(below_.emplace_back(assign(key->second)).column);
      part = Equality{key->first, ref(keys_.back()), key->null_safe}.test();
    }
    return keys_.empty() ? nullptr : all_of(parts);
  }

  ExprRef partial(const AggregateCall& call) { return ref(above_.emplace_back(assign(for_left_row(call))).column); }

  /// Returns the call's value over all the joined rows that come from one left row.
  ExprRef for_left_row(AggregateCall call) {
    ExprRef argument = argument_of(call);
    if (argument && reads_any(argument, left_)) return argument;
    if (argument) call.args = {ref(below_.emplace_back(assign(argument)).column)};
    ExprRef of_matches = lower_.add(call);
    // A padded row has NULL in a plain column, and then adds nothing.
    if (argument && argument->as<ColumnRef>() != nullptr) return of_matches;
    if (!matches_) matches_ = lower_.add(count_rows());
    const ExprRef padded = argument ? replace_columns(argument, nulls_for(join_.right->columns)) : nullptr;
    return if_else(is_null(matches_), of_one_row(call, padded), of_matches);
  }

  const Unprojected& input_;
  const Join& join_;
  ColumnSet left_, right_;
  /// What the lower and the upper aggregate read.
  Assignments below_, above_;
  Columns keys_;
  CallList lower_;
  ExprRef matches_;
};

PlanRef aggregate_below(const PlanRef& plan) {
  const auto* node = plan->as<Aggregate>();
  if (node == nullptr) return plan;
  const Unprojected input(node->input);
  const auto* outer = input.plan->as<Join>();
  if (outer == nullptr || outer->kind != JoinKind::Left) return plan;
  // An aggregated right side already has few rows for each key.
  if (Unprojected(outer->right).plan->as<Aggregate>() != nullptr) return plan;
  const PlanRef rewritten = EarlyAggregate(input, *outer).rewrite(*plan);
  return rewritten ? rewritten : plan;
}

}  // namespace

PlanRef aggregate_below_outer_joins(const PlanRef& plan) { return Rewriter(aggregate_below)(plan); }

}  // namespace firn::delta
