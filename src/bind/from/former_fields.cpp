#include "bind/from/former_fields.h"

#include <fmt/core.h>

#include "catalog/columns.h"
#include "plan/build.h"
#include "plan/traverse.h"
#include "types/convert.h"

namespace firn::bind {
namespace {

using plan::ExprRef;
using plan::Function;

ExprRef in_present_type(const plan::Column& old, const catalog::Field& field, const std::string& time_zone,
                        Unconvertible rule) {
  const std::string reason = fmt::format("Column {} was a {} then, and is now a {}. ",
                                         catalog::display_name(field.name), to_string(old.type), to_string(field.type));
  if (is_convertible(old.type.kind, field.type.kind)) {
    return plan::call(rule == Unconvertible::Fails ? Function::Cast : Function::TryCast,
                      {plan::ref(old), plan::text(time_zone), plan::text(reason)}, field.type);
  }
  if (rule == Unconvertible::IsNull) return plan::null_of(field.type);
  return plan::if_else(
      plan::is_null(plan::ref(old)), plan::null_of(field.type),
      plan::fail(errc::kHistoryExpired, plan::text(reason + "There is no cast between them."), field.type));
}

/// A change of type rewrites the table, so each version has only one of a column's fields, and the others read as NULL.
plan::PlanRef scan_of_any_version(const plan::PlanRef& node, const catalog::Relation& table, Unconvertible rule) {
  plan::Scan scan = std::get<plan::Scan>(node->node);
  plan::Columns read = node->columns;
  plan::Assignments values;
  for (std::size_t i = 0; i < node->columns.size(); ++i) {
    const plan::Column& column = node->columns[i];
    const catalog::Field* field = catalog::find_field(table.fields, scan.fields[i]);
    if (field != nullptr && !field->former.empty()) read[i] = plan::Column::fresh(column.type);
    ExprRef value = plan::ref(read[i]);
    for (std::size_t j = 0; field != nullptr && j < field->former.size(); ++j) {
      scan.fields.push_back(field->former[j].id);
      read.push_back(plan::Column::fresh(field->former[j].type));
      value = plan::coalesce(value, in_present_type(read.back(), *field, table.definition().time_zone, rule));
    }
    values.push_back({column, value});
  }
  if (read.size() == node->columns.size()) return node;
  return plan::project(plan::make(std::move(scan), std::move(read)), values);
}

}  // namespace

plan::PlanRef with_former_fields(const catalog::Catalog& catalog, const plan::PlanRef& rows, Unconvertible rule) {
  return plan::Rewriter([&](const plan::PlanRef& node) {
    const auto* scan = node->as<plan::Scan>();
    const auto* table =
        scan != nullptr && !scan->state ? catalog.get_even_if_dropped<catalog::Relation>(scan->table) : nullptr;
    const bool is_dynamic = table != nullptr && table->kind() == catalog::RelationKind::DynamicTable;
    return is_dynamic ? scan_of_any_version(node, *table, rule) : node;
  })(rows);
}

}  // namespace firn::bind
