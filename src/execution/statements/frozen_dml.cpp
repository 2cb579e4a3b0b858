#include "execution/statements/frozen_dml.h"

#include <fmt/core.h>

#include "base/error.h"
#include "bind/definition.h"
#include "plan/build.h"
#include "plan/changes.h"

namespace firn::execution {

using namespace plan;

namespace {

ExprRef is_frozen(const StatementContext& ctx, storage::Statement& statement, const catalog::Relation& table,
                  const Columns& fields) {
  const Instant time = ctx.dynamic_tables().require_current(table);
  return bind::bind_frozen_region(statement.catalog(), table, table.fields).over(fields, timestamp(time));
}

PlanRef requiring(const PlanRef& rows, const ExprRef& condition, const catalog::Relation& table) {
  const std::string message = fmt::format("DML on dynamic table {} may change only its frozen rows, where {}.",
                                          table.name, table.dynamic().frozen_where);
  return filter(rows,
                if_else(condition, boolean(true), fail(errc::kDmlOnDynamicTable, text(message), Type::boolean())));
}

}  // namespace

bool equals_a_query(const catalog::Relation& table) {
  return table.kind() == catalog::RelationKind::DynamicTable && !table.is_custom_incremental();
}

PlanRef guard_new_rows(const StatementContext& ctx, storage::Statement& statement, const catalog::Relation& table,
                       const PlanRef& rows) {
  if (!equals_a_query(table)) return rows;
  // The rows are spooled, so that the check meets no row that the statement's own filters drop.
  return requiring(spool(rows), is_frozen(ctx, statement, table, rows->columns), table);
}

PlanRef guard_changes(const StatementContext& ctx, storage::Statement& statement, const catalog::Relation& table,
                      const Changes& parts) {
  const PlanRef& changes = parts.rows;
  if (!equals_a_query(table)) return changes;
  Scan scan{table.id};
  for (const catalog::Field& field : table.fields) scan.fields.push_back(field.id);
  scan.fields.push_back(kRowIdField);
  const PlanRef stored = make(std::move(scan), fresh_like(merge(parts.fields, {parts.row_id})));
  const PlanRef active = filter(stored, negation(is_frozen(ctx, statement, table, stored->columns)));
  const Column was_active = Column::fresh(Type::boolean());
  const PlanRef marked =
      mark_join(changes, active, compare(Function::Equal, ref(parts.row_id), ref(stored->columns.back())), was_active);
  const ExprRef stays_frozen = any_of({negation(ref(parts.stays)), is_frozen(ctx, statement, table, parts.fields)});
  return keep(requiring(spool(marked), all_of({negation(ref(was_active)), stays_frozen}), table), changes->columns);
}

}  // namespace firn::execution
