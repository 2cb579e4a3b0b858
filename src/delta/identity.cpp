#include "delta/identity.h"

#include <algorithm>

#include "base/overloaded.h"
#include "delta/relational.h"
#include "plan/build.h"
#include "plan/traverse.h"

namespace firn::delta {

using namespace plan;

namespace {

Ordering ascending(const Columns& columns) {
  Ordering order;
  for (const Column& column : columns) order.push_back({column});
  return order;
}

Identified by_value(const PlanRef& plan) { return {plan, ascending(plan->columns)}; }

Identified of_scan(const PlanRef& plan, Scan node) {
  Columns columns = plan->columns;
  const auto position = std::ranges::find(node.fields, kRowIdField) - node.fields.begin();
  if (position == std::ssize(node.fields)) {
    node.fields.push_back(kRowIdField);
    columns.push_back(Column::fresh(Type::counter()));
  }
  const Column row_id = columns[position];
  return {make(std::move(node), std::move(columns)), {{row_id}}};
}

Identified of_values(const PlanRef& plan, Values node) {
  const Column ordinal = Column::fresh(Type::counter());
  std::int64_t number = 0;
  for (Exprs& row : node.rows) row.push_back(integer(++number));
  return {values(std::move(node.rows), merge(plan->columns, {ordinal})), {{ordinal}}};
}

/// Gives each of a union branch's identity columns a slot of its own, reusing other branches' where they fit.
std::map<ColumnId, ExprRef> fill_slots(const Ordering& branch, Ordering& slots) {
  std::map<ColumnId, ExprRef> filled;
  auto next = slots.begin();
  for (const SortKey& key : branch) {
    next = std::find_if(next, slots.end(), [&](const SortKey& slot) {
      return slot.column.type == key.column.type && slot.descending == key.descending &&
             slot.nulls_first == key.nulls_first;
    });
    if (next == slots.end()) {
      next = slots.insert(slots.end(), {Column::fresh(key.column.type), key.descending, key.nulls_first});
    }
    filled[(next++)->column.id] = ref(key.column);
  }
  return filled;
}

}  // namespace

Columns Identified::identity() const { return columns_of(order); }

Ordering then_by(Ordering order, const Ordering& more) {
  for (const SortKey& key : more) {
    if (std::ranges::find(order, key.column, &SortKey::column) == order.end()) order.push_back(key);
  }
  return order;
}

Identified Identifier::operator()(const PlanRef& plan) {
  const auto given = assumed_.find(plan);
  Identified result = given != assumed_.end() ? Identified{plan, ascending(given->second)} : identify(plan);
  identities_[result.plan] = result.identity();
  return result;
}

Identified Identifier::identify(const PlanRef& plan) {
  return std::visit(
      Overloaded{[&](const Scan& node) { return of_scan(plan, node); },
                 [&](const Values& node) { return of_values(plan, node); },
                 [&](const Series&) { return by_value(plan); }, [&](const FileScan&) { return by_value(plan); },
                 [&](const Recursive&) { return by_value(plan); }, [&](const Recurrence&) { return by_value(plan); },
                 [&](const Spool&) { return by_value(plan); },
                 [&](const Filter&) { return of_leading_inputs(plan, 1); },
                 [&](const Window&) { return of_leading_inputs(plan, 1); },
                 [&](const Barrier&) { return of_leading_inputs(plan, 1); },
                 [&](const Sort& node) { return of_leading_inputs(plan, 1, node.order); },
                 [&](const Limit& node) { return of_leading_inputs(plan, 1, node.order); },
                 [&](const Project& node) { return of_project(plan, node); },
                 [&](const Aggregate& node) { return Identified{plan, ascending(node.keys)}; },
                 [&](const UnionAll& node) { return of_union(plan, node); },
                 [&](const Shared& node) { return of_shared(plan, node); },
                 [&](const Join& node) {
                   const bool pairs =
                       node.kind == JoinKind::Inner || node.kind == JoinKind::Left || node.kind == JoinKind::Full;
                   return of_leading_inputs(plan, pairs ? 2 : 1);
                 },
                 [&](const Flatten&) {
                   Identified result = of_leading_inputs(plan, 1);
                   result.order.push_back({plan->columns.back()});
                   return result;
                 }},
      plan->node);
}

Identified Identifier::of_leading_inputs(const PlanRef& plan, std::size_t count, Ordering order) {
  std::size_t seen = 0;
  PlanRef rebuilt = map_inputs(plan, [&](const PlanRef& input) {
    const Identified below = (*this)(input);
    if (seen++ < count) order = then_by(std::move(order), below.order);
    return below.plan;
  });
  return {std::move(rebuilt), std::move(order)};
}

Identified Identifier::of_project(const PlanRef& plan, const Project& node) {
  Identified result = (*this)(node.input);
  Assignments assignments;
  for (std::size_t i = 0; i < node.exprs.size(); ++i) assignments.push_back({plan->columns[i], node.exprs[i]});
  for (SortKey& key : result.order) {
    const ExprRef source = ref(key.column);
    const auto passed = std::ranges::find_if(assignments, [&](const Assignment& a) { return equal(a.expr, source); });
    // A new column gets a fresh id, since the plan below may be used in other places too.
    key.column = passed != assignments.end() ? passed->column : assignments.emplace_back(assign(source)).column;
  }
  result.plan = project(result.plan, assignments);
  return result;
}

Identified Identifier::of_union(const PlanRef& plan, const UnionAll& node) {
  Ordering slots;
  std::vector<PlanRef> branches;
  std::vector<std::map<ColumnId, ExprRef>> filled;
  for (const PlanRef& input : node.inputs) {
    const Identified branch = (*this)(input);
    branches.push_back(branch.plan);
    filled.push_back(fill_slots(branch.order, slots));
  }
  for (std::size_t i = 0; i < branches.size(); ++i) {
    Assignments assignments;
    for (const Column& column : node.inputs[i]->columns) assignments.push_back(assign(ref(column)));
    assignments.push_back(assign(integer(static_cast<std::int64_t>(i))));
    for (const SortKey& slot : slots) {
      // An unused slot is zero if its type allows, since a NULL would keep a lookup by identity from pruning.
      const ExprRef unused = slot.column.type == Type::counter() ? integer(0) : null_of(slot.column.type);
      assignments.push_back(assign(filled[i].try_emplace(slot.column.id, unused).first->second));
    }
    branches[i] = project(branches[i], assignments);
  }
  Identified result{nullptr, then_by({{Column::fresh(Type::counter())}}, slots)};
  result.plan = union_all(std::move(branches), merge(plan->columns, result.identity()));
  return result;
}

Identified Identifier::of_shared(const PlanRef& plan, const Shared& node) {
  // A rewritten copy of a volatile definition would be evaluated separately from the original.
  if (is_volatile(node.definition)) return by_value(plan);
  if (!definitions_.contains(node.definition)) {
    Identified inner = (*this)(node.definition);
    inner.plan = keep(inner.plan, merge(node.definition->columns, inner.identity()));
    definitions_[node.definition] = std::move(inner);
  }
  const Identified& inner = definitions_[node.definition];
  const Columns& inside = inner.plan->columns;
  const Columns columns =
      merge(plan->columns, fresh_like(last_columns(inner.plan, inside.size() - plan->columns.size())));
  Ordering order = inner.order;
  for (SortKey& key : order) key.column = columns[std::ranges::find(inside, key.column) - inside.begin()];
  return {make(Shared{inner.plan}, columns), std::move(order)};
}

}  // namespace firn::delta
