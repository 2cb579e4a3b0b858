#include "execution/statements/nullability.h"

#include <algorithm>

#include "catalog/columns.h"
#include "plan/traverse.h"

namespace firn::execution {

using namespace plan;

namespace {

bool is_nullable(const catalog::Catalog& catalog, const Scan& scan, std::size_t position) {
  const auto* table = catalog.get<catalog::Relation>(scan.table);
  // Earlier rows may be older than the constraint.
  if (table == nullptr || table->kind() != catalog::RelationKind::Table || scan.state) return true;
  const catalog::Field* field = catalog::find_field(table->fields, scan.fields[position]);
  return field == nullptr || field->nullable;
}

/// Returns the inputs whose columns reach the node's output unchanged.
std::vector<PlanRef> passed_on(const Plan& plan) {
  if (const auto* join = plan.as<Join>()) {
    if (join->kind == JoinKind::Full) return {};
    if (join->kind != JoinKind::Inner) return {join->left};
    return inputs(plan);
  }
  const bool keeps_values = plan.as<Filter>() != nullptr || plan.as<Sort>() != nullptr || plan.as<Limit>() != nullptr ||
                            plan.as<Window>() != nullptr;
  return keeps_values ? inputs(plan) : std::vector<PlanRef>{};
}

}  // namespace

bool is_nullable(const catalog::Catalog& catalog, const PlanRef& plan, ColumnId column) {
  const auto position =
      static_cast<std::size_t>(std::ranges::find(plan->columns, column, &Column::id) - plan->columns.begin());
  if (position == plan->columns.size()) return true;
  if (const auto* scan = plan->as<Scan>()) return is_nullable(catalog, *scan, position);
  if (const auto* project = plan->as<Project>()) {
    const auto* plain = project->exprs[position]->as<ColumnRef>();
    return plain == nullptr || is_nullable(catalog, project->input, plain->id);
  }
  return std::ranges::all_of(passed_on(*plan),
                             [&](const PlanRef& input) { return is_nullable(catalog, input, column); });
}

}  // namespace firn::execution
