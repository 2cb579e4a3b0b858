#include "refresh/replace.h"

#include <fmt/core.h>

#include <algorithm>

#include "bind/from/former_fields.h"
#include "delta/by_value.h"
#include "delta/relational.h"
#include "delta/storage_order.h"
#include "plan/build.h"
#include "plan/traverse.h"
#include "refresh/frozen.h"

namespace firn::refresh {

using namespace plan;

namespace {

std::int64_t count_of(storage::Statement& statement, const PlanRef& rows) {
  return is_empty(rows) ? 0 : as_int64(statement.fetch_all(aggregate(rows, {}, {count_rows()})).at(0).at(0));
}

/// Rearranges rows that have the visible fields and then a row id into `columns`: the row id, those fields, and hidden
/// columns that are left NULL.
PlanRef carried_over(const PlanRef& rows, const Columns& columns) {
  Assignments values{{columns.front(), ref(rows->columns.back())}};
  for (std::size_t i = 1; i < columns.size(); ++i) {
    values.push_back({columns[i], i < rows->columns.size() ? ref(rows->columns[i - 1]) : null_of(columns[i].type)});
  }
  return project(rows, values);
}

}  // namespace

PlanRef Replacement::backfill(storage::Statement& statement) const {
  const catalog::DynamicSettings& settings = node.table.dynamic();
  const Instant at = settings.backfill_at.value_or(time);
  const PlanRef rows =
      bind::with_former_fields(*graph.catalog(), bind::bind_backfill(*graph.catalog(), node.table, node.plan().fields),
                               bind::Unconvertible::Fails);
  statement.pin(at);
  const std::optional<storage::Version> version = store.ledger().version_at(settings.backfill, at);
  if (!version) {
    throw Error(errc::kHistoryExpired,
                fmt::format("Time travel data is not available for the backfill table {}.", settings.backfill_name));
  }
  const auto read = [&](const PlanRef& part) { return part->as<Scan>() ? storage::scan_of(part, *version) : part; };
  return pad(Rewriter(read)(rows), {Column::fresh(Type::counter())});
}

PlanRef Replacement::with_row_ids(const PlanRef& rows, const PlanRef& old) const {
  const Column& row_id = old->columns.back();
  // A row whose value has another type is another row, even if a cast would make the two look the same.
  const auto is_retyped = [&](const catalog::Field& field) {
    return !field.former.empty() && std::ranges::count(previous->fields, field.former.back().id) > 0;
  };
  if (previous == nullptr || !graph.has_consumers(node.table.id) ||
      std::ranges::any_of(node.plan().fields, is_retyped)) {
    return keep(pad(rows, {row_id}), merge({row_id}, rows->columns));
  }
  const std::vector<FieldId> fields = node.plan().stored_fields();
  Columns common;
  Columns stored;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (std::ranges::find(previous->fields, fields[i]) == previous->fields.end()) continue;
    common.push_back(rows->columns[i]);
    stored.push_back(old->columns[i]);
  }
  return delta::inherit_row_ids(keep(active_rows(node.plan(), old, time), merge(stored, {row_id})), rows, common);
}

storage::RowCounts Replacement::write(storage::Statement& statement, const storage::Target& target,
                                      const PlanRef& rows) const {
  const Compiled& plan = node.plan();
  const auto version = previous != nullptr ? store.ledger().version_at(node.table.id, Instant::max()) : std::nullopt;
  if (!version && node.table.dynamic().backfill == ObjectId{}) return {.inserted = statement.replace(target, rows)};

  if (version && same_identities) {
    const PlanRef known =
        delta::inherit_by_identity(plan.stages.back(), storage::stored_rows(target.layout, *version), rows);
    return {.inserted = statement.replace(target, known), .deleted = version->rows};
  }
  const PlanRef old = version ? storage::stored_rows(plan.layout, *version) : backfill(statement);
  const PlanRef kept = frozen_rows(plan, old, time);
  const PlanRef fresh = active_rows(plan, rows, time);
  const std::int64_t untouched = version ? count_of(statement, kept) : 0;
  const std::int64_t deleted = version ? version->rows - untouched : 0;
  const bool is_read = graph.has_consumers(node.table.id);

  // Time Travel would otherwise keep a whole copy from each full refresh.
  const bool in_place = plan.stages.empty() && (is_read || net_change_only || node.table.retention_days > 0);
  if (version && in_place && previous->fields == plan.stored_fields()) {
    const storage::RowCounts net = statement.apply(target, delta::change_by_value(active_rows(plan, old, time), fresh));
    if (net_change_only) return {.inserted = net.inserted + net.updated, .deleted = net.deleted + net.updated};
    return {.inserted = deleted + net.inserted - net.deleted, .deleted = deleted};
  }
  if (!is_read && is_empty(kept)) return {.inserted = statement.replace(target, fresh), .deleted = deleted};
  const PlanRef known = with_row_ids(fresh, old);
  const PlanRef all = delta::stack({known, carried_over(kept, known->columns)}, known->columns);
  return {.inserted = statement.replace(target, all) - untouched, .deleted = deleted};
}

}  // namespace firn::refresh
