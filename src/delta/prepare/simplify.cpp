// Rewrites the operators that have no incremental rule of their own, and moves the clock out of join conditions.

#include <algorithm>

#include "delta/clock.h"
#include "delta/prepare/passes.h"
#include "delta/relational.h"

namespace firn::delta {

using namespace plan;

namespace {

/// This limits a plan with its CTEs inlined. Later passes walk each use of a CTE separately, and CTEs that each read
/// the last one twice double that every time.
constexpr std::size_t kMostOperators = 20000;

std::size_t tree_size(const PlanRef& plan) {
  std::map<PlanRef, std::size_t> sizes;
  for_each_node(plan, [&](const PlanRef& node) {
    std::size_t size = 1;
    const auto add = [&](const PlanRef& below) {
      size = std::min(size + sizes[below], kMostOperators + 1);
      return below;
    };
    std::ranges::for_each(inputs(*node), add);
    for (const ExprRef& expr : expressions(*node)) map_subqueries(expr, add);
    sizes[node] = size;
  });
  return sizes[plan];
}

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
    return reads_clock(cell) || has_subquery(cell) || !columns_read(cell).empty();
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
  if (const auto* node = plan->as<Shared>()) return rename(node->definition, plan->columns);
  if (const auto* node = plan->as<Sort>()) return node->input;
  if (const auto* node = plan->as<Limit>()) return ranked_slice(*node);
  if (const auto* node = plan->as<Values>()) return projected_rows(plan, *node);
  if (plan->as<Recursive>() != nullptr) throw NoRule("A recursive CTE has no incremental rule.");
  if (plan->as<FileScan>() != nullptr) throw NoRule("Changes to files cannot be tracked.");
  return plan;
}

}  // namespace

PlanRef simplify_operators(const PlanRef& plan) {
  if (is_volatile(plan)) throw NoRule("A function that gives another result on each call has no incremental rule.");
  if (tree_size(plan) > kMostOperators) throw NoRule("The query is too large once its CTEs are written out.");
  return Rewriter(simplify)(plan);
}

PlanRef hoist_clock(const PlanRef& plan) {
  return Rewriter([](const PlanRef& node) {
    const auto* found = node->as<Join>();
    if (found == nullptr || !reads_clock(found->on)) return node;
    Assignments readings;
    Join hoisted = *found;
    hoisted.on = substitute(found->on, [&](const ExprRef& part) {
      return is_clock_only(part) ? ref(readings.emplace_back(assign(part)).column) : nullptr;
    });
    hoisted.left = extend(found->left, readings);
    return keep(join_like(*node, hoisted.left, hoisted.right, hoisted.on), node->columns);
  })(plan);
}

}  // namespace firn::delta
