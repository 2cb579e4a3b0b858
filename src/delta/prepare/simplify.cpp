// Rewrites the operators that have no incremental rule of their own, and moves the clock out of join conditions.

#include <algorithm>

#include "delta/clock.h"
#include "delta/prepare/passes.h"
#include "delta/relational.h"

namespace firn::delta {

using namespace plan;

namespace {

PlanRef ranked_slice(const Limit& node) {
  const PlanRef numbered = number_rows(node.input, {}, node.order);
  const ExprRef number = ref(numbered->columns.back());
  const auto position = [](Int128 value) { return literal(value, Type::number()); };
  Exprs bounds;
  if (node.count) bounds.push_back(compare(Function::LessEqual, number, position(Int128{node.offset} + *node.count)));
  if (node.offset > 0) bounds.push_back(compare(Function::Greater, number, position(node.offset)));
  return filter(numbered, all_of(bounds));
}

PlanRef projected_rows(const PlanRef& plan, const Values& node) {
  const auto varies = [](const ExprRef& cell) {
    return reads_clock(cell) || calls_user_code(cell) || has_subquery(cell) || !columns_read(cell).empty();
  };
  if (std::ranges::none_of(expressions(*plan), varies)) return plan;
  std::vector<PlanRef> rows;
  for (const Exprs& row : node.rows) {
    Assignments cells;
    for (const ExprRef& cell : row) cells.push_back(assign(cell));
    rows.push_back(project(single_row(), cells));
  }
  return union_all(std::move(rows), plan->columns);
}

/// Moves above the aggregate each key that is the same reading of the clock in every row. Such a key splits no group,
/// and would replace every group whenever the clock moves.
PlanRef without_clock_keys(const PlanRef& plan, const Aggregate& node) {
  Columns keys;
  Assignments readings;
  for (const Column& key : node.keys) {
    if (ExprRef reading = audit_expression(node.input, key)) {
      readings.push_back({key, std::move(reading)});
    } else {
      keys.push_back(key);
    }
  }
  if (readings.empty()) return plan;
  // Some key must stay, or an empty input would give one row.
  const PlanRef input = keys.empty() ? extend(node.input, {assign(boolean(true))}) : node.input;
  if (keys.empty()) keys.push_back(input->columns.back());
  return extend(aggregate(input, keys, node.calls, last_columns(plan, node.calls.size())), readings);
}

PlanRef simplify(const PlanRef& plan) {
  if (const auto* node = plan->as<Aggregate>()) return without_clock_keys(plan, *node);
  if (const auto* node = plan->as<Sort>()) return node->input;
  if (const auto* node = plan->as<Limit>()) return ranked_slice(*node);
  if (const auto* node = plan->as<Values>()) return projected_rows(plan, *node);
  if (plan->as<Recursive>() != nullptr && !outer_columns(plan).empty())
    throw NoRule("A recursive CTE that reads the columns of an enclosing query has no incremental rule.");
  if (plan->as<FileScan>() != nullptr) throw NoRule("Changes to files cannot be tracked.");
  return plan;
}

}  // namespace

PlanRef simplify_operators(const PlanRef& plan) {
  // The results of user code are stored, so it may be volatile.
  const auto varies = [](const Expr& part) {
    const auto* node = part.as<Call>();
    return node != nullptr && behaviour_of(node->function) == Behaviour::Volatile && !is_user_call(node->function);
  };
  const auto has_such_call = [&](const Plan& node) {
    return std::ranges::any_of(expressions(node), [&](const ExprRef& expr) { return contains(expr, varies); });
  };
  if (any_node(plan, has_such_call))
    throw NoRule("A function that gives another result on each call has no incremental rule.");
  return Rewriter(simplify)(plan);
}

PlanRef hoist_clock(const PlanRef& plan) {
  if (plan->as<Shared>() != nullptr) return plan;
  PlanRef node = map_inputs(plan, hoist_clock);
  const auto* found = node->as<Join>();
  if (found == nullptr || !reads_clock(found->on)) return node;
  Assignments readings;
  const ExprRef on = substitute(found->on, [&](const ExprRef& part) {
    return is_clock_only(part) ? ref(readings.emplace_back(assign(part)).column) : nullptr;
  });
  return keep(join_like(*node, extend(found->left, readings), found->right, on), node->columns);
}

}  // namespace firn::delta
