// Removes the columns that nothing reads. Besides saving time, this lets an update to such a column cancel at the scan.
#include <algorithm>

#include "delta/prepare/passes.h"
#include "delta/relational.h"

namespace firn::delta {

using namespace plan;

namespace {

/// Returns the items that belong to the plan's last columns, less those whose column is not wanted.
template <class Item>
std::vector<Item> needed(const std::vector<Item>& items, const PlanRef& plan, const ColumnSet& wanted) {
  std::vector<Item> kept;
  const std::size_t first = plan->columns.size() - items.size();
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (wanted.contains(plan->columns[first + i].id)) kept.push_back(items[i]);
  }
  return kept;
}

/// Returns whether no two of the plan's rows agree on these columns.
bool is_unique_by(const PlanRef& plan, const ColumnSet& columns) {
  if (const auto* node = plan->as<Aggregate>()) return std::ranges::includes(columns, ids_of(node->keys));
  if (const auto* node = plan->as<Filter>()) return is_unique_by(node->input, columns);
  const auto* node = plan->as<Project>();
  if (node == nullptr) return false;
  ColumnSet below;
  for (const auto& [column, expr] : assignments_of(*plan)) {
    if (columns.contains(column.id) && expr->as<ColumnRef>() != nullptr) below.insert(column_of(expr).id);
  }
  return is_unique_by(node->input, below);
}

/// Returns an inner join as a semi join if it only compares each row with a total. Otherwise a new total would replace
/// every joined row, and not only those that cross it.
PlanRef as_comparison(const PlanRef& plan, const Join& node, const ColumnSet& wanted) {
  if (node.kind != JoinKind::Inner) return plan;
  for (const auto& [rows, totals] : {std::pair(node.left, node.right), std::pair(node.right, node.left)}) {
    if (std::ranges::any_of(totals->columns, [&](const Column& column) { return wanted.contains(column.id); }))
      continue;
    const std::optional<SimpleMatch> match = SimpleMatch::of(node.on, rows->columns, totals->columns);
    if (!match || !match->bound || !outer_columns(node.right).empty()) continue;
    ColumnSet keys;
    for (const Equality& key : match->keys) {
      if (const ExprRef value = without_widening(key.second); value->as<ColumnRef>() != nullptr)
        keys.insert(column_of(value).id);
    }
    if (is_unique_by(totals, keys)) return join(JoinKind::Semi, rows, totals, node.on);
  }
  return plan;
}

/// Returns the node itself without the columns that nobody wants.
PlanRef narrowed(const PlanRef& plan, const ColumnSet& wanted) {
  const auto results = [&](std::size_t count) { return needed(last_columns(plan, count), plan, wanted); };
  if (const auto* node = plan->as<Scan>()) {
    Scan scan = *node;
    scan.fields = needed(node->fields, plan, wanted);
    return make(std::move(scan), results(plan->columns.size()));
  }
  if (const auto* node = plan->as<Values>()) {
    std::vector<Exprs> rows;
    for (const Exprs& row : node->rows) rows.push_back(needed(row, plan, wanted));
    return values(std::move(rows), results(plan->columns.size()));
  }
  if (const auto* node = plan->as<Join>()) return as_comparison(plan, *node, wanted);
  if (const auto* node = plan->as<Project>()) return project(node->input, needed(assignments_of(*plan), plan, wanted));
  if (const auto* node = plan->as<Aggregate>()) {
    return aggregate(node->input, node->keys, needed(node->calls, plan, wanted), results(node->calls.size()));
  }
  if (const auto* node = plan->as<Window>()) {
    return window(node->input, node->partition, needed(node->calls, plan, wanted), results(node->calls.size()));
  }
  return plan;
}

/// Returns a pruned plan that has at least the wanted columns.
PlanRef prune(const PlanRef& plan, ColumnSet wanted) {
  if (const auto* node = plan->as<UnionAll>()) {
    std::vector<PlanRef> branches;
    for (const PlanRef& branch : node->inputs)
      branches.push_back(prune_columns(branch, needed(branch->columns, plan, wanted)));
    return union_all(std::move(branches), needed(plan->columns, plan, wanted));
  }
  if (plan->as<Shared>() != nullptr) return plan;
  // Any column of a recursion may be read by its next round.
  if (plan->as<Recursive>() != nullptr)
    return map_inputs(plan, [](const PlanRef& input) { return prune_columns(input, input->columns); });
  const PlanRef node = narrowed(plan, wanted);
  if (const std::vector<PlanRef> below = inputs(*plan); below.size() == 1 && node == below.front())
    return prune(node, wanted);
  if (node->as<Project>() != nullptr || node->as<Aggregate>() != nullptr) wanted.clear();
  wanted.merge(columns_read(*node));
  if (const auto* join = node->as<Join>()) wanted.merge(outer_columns(join->right));
  // A window stores its input's columns, and a join spools them.
  const bool holds_rows = node->as<Window>() != nullptr || node->as<Join>() != nullptr;
  return map_inputs(node, [&](const PlanRef& input) {
    return holds_rows ? prune_columns(input, needed(input->columns, input, wanted)) : prune(input, wanted);
  });
}

}  // namespace

PlanRef prune_columns(const PlanRef& plan, const Columns& wanted) { return keep(prune(plan, ids_of(wanted)), wanted); }

}  // namespace firn::delta
