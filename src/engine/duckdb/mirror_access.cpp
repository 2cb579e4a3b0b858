#include "engine/duckdb/mirror_access.h"

#include <algorithm>

#include "engine/duckdb/printer.h"
#include "engine/memory/evaluate.h"
#include "plan/build.h"

namespace firn::engine::duck {

using namespace plan;

namespace {

/// A transaction cannot read the way back from a later state, which may have been committed after it began.
bool includes(const Snapshot& later, const Snapshot& earlier) {
  return earlier.highest <= later.highest && std::ranges::all_of(later.excluded, [&](Stamp stamp) {
           return stamp > earlier.highest || std::ranges::find(earlier.excluded, stamp) != earlier.excluded.end();
         });
}

}  // namespace

Loans::~Loans() {
  for (auto& [table, loan] : loans_) {
    if (loan.borrowed) mirrors_.give_back(table, committed_ || !loan.written ? std::move(loan.copy) : nullptr);
    if (committed_ && !loan.missed.keys.empty()) mirrors_.wish({table, loan.missed_at}, loan.missed);
  }
}

Loans::Loan& Loans::loan_of(StorageId table) {
  Loan& loan = loans_[table];
  if (!std::exchange(loan.asked, true)) {
    loan.copy = mirrors_.borrow(table);
    loan.borrowed = loan.copy != nullptr;
  }
  return loan;
}

memory::Mirror* Loans::mirror_of(const Plan& scan, const memory::KeyFields& key, Capacity capacity) {
  const auto& node = std::get<Scan>(scan.node);
  const TableState& state = node.state.value();
  Loan& loan = loan_of(state.storage);
  if (loan.copy && loan.copy->mirror.covers(node.fields, key)) {
    if (!includes(state.snapshot, loan.copy->snapshot)) return nullptr;
    if (loan.copy->snapshot != state.snapshot) catch_up(loan, state, capacity);
    if (loan.copy) return &loan.copy->mirror;
  }
  MirrorShape shape{.keys = {key}};
  for (std::size_t i = 0; i < node.fields.size(); ++i) shape.fields[node.fields[i]] = scan.columns[i].type;
  loan.missed.add(shape);
  loan.missed_at = state.snapshot;
  return nullptr;
}

void Loans::catch_up(Loan& loan, const TableState& state, Capacity capacity) {
  // It counts as spoiled until it is whole again.
  Mirrored& copy = *spoiled_.emplace_back(std::move(loan.copy));
  if (tables_.facts(state.storage).purged > copy.snapshot.complete_through()) return;
  const PlanRef added = copy.shape.scan(state, copy.snapshot);
  const PlanRef removed = copy.shape.scan({state.storage, copy.snapshot}, state.snapshot);
  const Column sign = Column::fresh(Type::boolean());
  const PlanRef change = union_all({extend(removed, {assign(boolean(false))}), extend(added, {assign(boolean(true))})},
                                   merge(added->columns, {sign}));
  memory::Arena arena;
  const memory::Frame rows = collect(connection_, print_plan(change, tables_, {}), change->columns, capacity, arena);
  const std::vector<FieldId>& fields = std::get<Scan>(added->node).fields;
  const Column& row_id = added->columns[std::ranges::find(fields, kRowIdField) - fields.begin()];
  copy.mirror.remove(rows.pick(memory::rows_where(negation(ref(sign)), rows))[row_id.id]);
  copy.mirror.insert({rows.pick(memory::rows_where(ref(sign), rows)), added->columns, fields});
  copy.snapshot = state.snapshot;
  loan.copy = std::move(spoiled_.back());
  spoiled_.pop_back();
}

void Loans::follow_write(StorageId table, Stamp stamp, const memory::CellsRef& removed_ids,
                         const memory::FieldRows& added) {
  Loan& loan = loan_of(table);
  loan.written = true;
  loan.missed_at = {stamp};
  const TableFacts facts = tables_.facts(table);
  if (!loan.copy || !includes(loan.copy->snapshot, {std::max(facts.written, facts.removed)})) return;
  const auto is_written = [&](const auto& field) {
    return std::ranges::find(added.fields, field.first) != added.fields.end();
  };
  if (!std::ranges::all_of(loan.copy->shape.fields, is_written)) return;
  Mirrored& copy = *spoiled_.emplace_back(std::move(loan.copy));
  if (removed_ids) copy.mirror.remove(removed_ids);
  copy.mirror.insert(added);
  copy.snapshot = {stamp};
  loan.copy = std::move(spoiled_.back());
  spoiled_.pop_back();
}

}  // namespace firn::engine::duck
