#include "delta/lineage.h"

#include <algorithm>

#include "plan/traverse.h"

namespace firn::delta {

using namespace plan;

namespace {

class Tracer {
 public:
  Lineage lineage;

  /// Adds the column's sources to `lineage`. Returns false if the plan has no such column.
  bool trace(const PlanRef& plan, ColumnId id) {
    const auto position = std::ranges::find(plan->columns, id, &Column::id) - plan->columns.begin();
    if (position == std::ssize(plan->columns)) return false;
    if (!seen_.emplace(plan, id).second) return true;
    if (const auto* scan = plan->as<Scan>()) {
      lineage.fields.emplace(scan->table, scan->fields[position]);
    } else if (const auto* project = plan->as<Project>()) {
      const ExprRef& expr = project->exprs[position];
      lineage.computed |= expr->as<ColumnRef>() == nullptr;
      lineage.summarises |= has_subquery(expr);
      for (const ColumnId read : columns_read(expr)) lineage.computed |= !trace(project->input, read);
    } else if (const auto* shared = plan->as<Shared>()) {
      trace(shared->definition, shared->definition->columns[position].id);
    } else if (const auto* branches = plan->as<UnionAll>()) {
      for (const PlanRef& input : branches->inputs) trace(input, input->columns[position].id);
    } else if (std::ranges::none_of(inputs(*plan), [&](const PlanRef& input) { return trace(input, id); })) {
      lineage.computed = true;
      lineage.summarises |= plan->as<Aggregate>() != nullptr || plan->as<Window>() != nullptr;
    }
    return true;
  }

 private:
  std::set<std::pair<PlanRef, ColumnId>> seen_;
};

}  // namespace

Lineage lineage_of(const PlanRef& plan, const Column& column) {
  Tracer tracer;
  tracer.trace(plan, column.id);
  return std::move(tracer.lineage);
}

}  // namespace firn::delta
