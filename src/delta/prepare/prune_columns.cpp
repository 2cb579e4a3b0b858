// Removes the columns that nothing reads. Besides saving time, this lets an update to such a column cancel at the scan.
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
  // These are left whole: their inputs match by position, and a shared one must stay shared.
  if (plan->as<Shared>() != nullptr || plan->as<Recursive>() != nullptr) return plan;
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
