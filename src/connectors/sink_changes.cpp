#include "connectors/sink_changes.h"

#include <algorithm>

#include "plan/build.h"
#include "storage/statement.h"

namespace firn::connectors {

using namespace plan;

namespace {

/// Returns the rows of `side` that `other` does not see, or all of them if that is null. There is a column for each of
/// `fields`, which is NULL unless the side's table has one of that name and type.
PlanRef rows_of_side(const TableVersion& side, const TableVersion* other, const std::vector<catalog::Field>& fields) {
  Scan scan{side.version.table};
  if (other != nullptr) scan.except = other->version.state.snapshot;
  Columns columns;
  Assignments outputs;
  for (const catalog::Field& field : fields) {
    const auto own = std::ranges::find(side.table->fields, field.name, &catalog::Field::name);
    if (own == side.table->fields.end() || own->type != field.type) {
      outputs.push_back(assign(null_of(field.type)));
      continue;
    }
    scan.fields.push_back(own->id);
    outputs.push_back(assign(ref(columns.emplace_back(Column::fresh(field.type)))));
  }
  return project(storage::scan_of(make(std::move(scan), std::move(columns)), side.version), outputs);
}

PlanRef weighted(const PlanRef& rows, std::int64_t weight) { return extend(rows, {assign(integer(weight))}); }

}  // namespace

std::optional<std::int64_t> SinkChange::causes() const {
  if (!from || changes_all || from->version.state.storage != to.version.state.storage ||
      !storage::are_same(from->version.constants, to.version.constants))
    return std::nullopt;
  return to.version.added - from->version.added + to.version.removed - from->version.removed;
}

PlanRef SinkChange::rows() const {
  if (!from) return weighted(rows_of_side(to, nullptr, columns.fields), 1);
  const bool is_narrow = causes().has_value();
  const PlanRef gained = weighted(rows_of_side(to, is_narrow ? &*from : nullptr, columns.fields), 1);
  const PlanRef lost = weighted(rows_of_side(*from, is_narrow ? &to : nullptr, columns.fields), -1);
  PlanRef all = union_all({gained, lost}, fresh_like(gained->columns));
  if (!changes_all) {
    // A row that a refresh wrote again as it was, or changed in hidden columns alone, cancels out.
    const AggregateCall net{AggregateFunction::Sum, {ref(all->columns.back())}, Type::counter()};
    all = aggregate(all, {all->columns.begin(), all->columns.end() - 1}, {net});
    all = filter(all, compare(Function::NotEqual, ref(all->columns.back()), integer(0)));
  }
  Ordering order;
  for (const std::size_t column : columns.key) order.push_back({all->columns[column]});
  order.push_back({all->columns.back()});
  return sort(all, order);
}

PlanRef SinkChange::repeated_keys() const {
  std::vector<catalog::Field> key;
  for (const std::size_t column : columns.key) key.push_back(columns.fields[column]);
  PlanRef holders = rows_of_side(to, nullptr, key);
  if (causes()) {
    const PlanRef inserted = rows_of_side(to, &from.value(), key);
    Exprs tests;
    for (std::size_t i = 0; i < key.size(); ++i)
      tests.push_back(compare(Function::Same, ref(holders->columns[i]), ref(inserted->columns[i])));
    holders = join(JoinKind::Semi, holders, inserted, all_of(tests));
  }
  const PlanRef counted = aggregate(holders, holders->columns, {count_rows()});
  return limit(
      keep(filter(counted, compare(Function::Greater, ref(counted->columns.back()), integer(1))), holders->columns), {},
      1);
}

}  // namespace firn::connectors
