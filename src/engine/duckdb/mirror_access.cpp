#include "engine/duckdb/mirror_access.h"

#include <algorithm>

#include "engine/duckdb/printer.h"
#include "engine/memory/evaluate.h"
#include "plan/build.h"

namespace firn::engine::duck {

using namespace plan;

namespace {

/// Whether `later` has every commit of `earlier`. A mirror can only be moved forward, since a later state may have been
/// committed after the transaction began.
bool includes(const Snapshot& later, const Snapshot& earlier) {
  return earlier.highest <= later.highest && std::ranges::all_of(later.excluded, [&](Stamp stamp) {
           return stamp > earlier.highest || std::ranges::find(earlier.excluded, stamp) != earlier.excluded.end();
         });
}

}  // namespace

MirrorAccess::~MirrorAccess() {
  for (auto& [table, use] : uses_) {
    if (use.acquired) mirrors_.release(table, committed_ || !use.written ? std::move(use.copy) : nullptr);
    if (committed_ && !use.missed.keys.empty()) mirrors_.request_build({table, use.missed_at}, use.missed);
  }
}

MirrorAccess::TableUse& MirrorAccess::use_of(StorageId table) {
  TableUse& use = uses_[table];
  if (!std::exchange(use.asked, true)) {
    use.copy = mirrors_.acquire(table);
    use.acquired = use.copy != nullptr;
  }
  return use;
}

memory::Mirror* MirrorAccess::mirror_of(const Plan& scan, const memory::KeyFields& key, Capacity capacity) {
  const auto& node = std::get<Scan>(scan.node);
  const TableState& state = node.state.value();
  TableUse& use = use_of(state.storage);
  if (use.copy && use.copy->mirror.covers(node.fields, key)) {
    if (!includes(state.snapshot, use.copy->snapshot)) return nullptr;
    if (use.copy->snapshot != state.snapshot) catch_up(use, state, capacity);
    if (use.copy) return &use.copy->mirror;
  }
  MirrorShape shape{.keys = {key}};
  for (std::size_t i = 0; i < node.fields.size(); ++i) shape.fields[node.fields[i]] = scan.columns[i].type;
  use.missed.add(shape);
  use.missed_at = state.snapshot;
  return nullptr;
}

void MirrorAccess::catch_up(TableUse& use, const TableState& state, Capacity capacity) {
  // The mirror counts as stale until it has caught up, so that an exception discards it.
  Mirrored& copy = *stale_.emplace_back(std::move(use.copy));
  if (tables_.facts(state.storage).purged > copy.snapshot.complete_through()) return;
  const PlanRef added = copy.shape.scan(state, copy.snapshot);
  const PlanRef removed = copy.shape.scan({state.storage, copy.snapshot}, state.snapshot);
  const Column sign = Column::fresh(Type::boolean());
  const PlanRef change = union_all({extend(removed, {assign(boolean(false))}), extend(added, {assign(boolean(true))})},
                                   merge(added->columns, {sign}));
  StringArena arena;
  const memory::RowSet rows = collect(connection_, print_plan(change, tables_, {}), change->columns, capacity, arena);
  const std::vector<FieldId>& fields = std::get<Scan>(added->node).fields;
  const Column& row_id = added->columns[std::ranges::find(fields, kRowIdField) - fields.begin()];
  copy.mirror.remove(rows.pick(memory::rows_where(negation(ref(sign)), rows))[row_id.id]);
  copy.mirror.insert({rows.pick(memory::rows_where(ref(sign), rows)), added->columns, fields});
  copy.snapshot = state.snapshot;
  use.copy = std::move(stale_.back());
  stale_.pop_back();
}

void MirrorAccess::follow_write(StorageId table, Stamp stamp, const ColumnVectorRef& removed_ids,
                                const memory::FieldRows& added) {
  TableUse& use = use_of(table);
  use.written = true;
  use.missed_at = {stamp};
  const TableFacts facts = tables_.facts(table);
  if (!use.copy || !includes(use.copy->snapshot, {std::max(facts.written, facts.removed)})) return;
  const auto is_written = [&](const auto& field) {
    return std::ranges::find(added.fields, field.first) != added.fields.end();
  };
  if (!std::ranges::all_of(use.copy->shape.fields, is_written)) return;
  Mirrored& copy = *stale_.emplace_back(std::move(use.copy));
  if (removed_ids) copy.mirror.remove(removed_ids);
  copy.mirror.insert(added);
  copy.snapshot = {stamp};
  use.copy = std::move(stale_.back());
  stale_.pop_back();
}

}  // namespace firn::engine::duck
