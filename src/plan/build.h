#pragma once

#include <map>

#include "plan/plan.h"

// Plan builders. Each works out its node's columns, and gives an empty plan where an empty input implies one.
namespace firn::plan {

/// A column and what fills it.
struct Assignment {
  Column column;
  ExprRef expr;
};
using Assignments = std::vector<Assignment>;

/// Assigns `expr` to a fresh column.
Assignment assign(ExprRef expr);
Columns fresh_like(const Columns& columns);
/// Returns `first`, then those of `second` that are not in it.
Columns merge(Columns first, const Columns& second);
/// Returns the last `count` columns: those that an aggregate, window, flatten or mark join has added.
Columns last_columns(const PlanRef& plan, std::size_t count);

template <class Node>
PlanRef make(Node node, Columns columns) {
  return std::make_shared<const Plan>(Plan{std::move(node), std::move(columns)});
}

PlanRef empty(Columns columns);
bool is_empty(const PlanRef& plan);
/// Returns one row with no columns: what a SELECT without FROM reads.
PlanRef single_row();
PlanRef values(std::vector<Exprs> rows, Columns columns);
PlanRef filter(PlanRef input, const ExprRef& predicate);
PlanRef project(PlanRef input, const Assignments& assignments);
/// Returns only these columns of the input, in this order.
PlanRef keep(PlanRef input, const Columns& columns);
/// Returns the input's columns, followed by the assigned ones.
PlanRef extend(PlanRef input, const Assignments& assignments);
/// Returns the input's columns, then `missing` filled with NULL.
PlanRef pad(PlanRef input, const Columns& missing);
/// Returns the input's columns under other ids, by position.
PlanRef rename(PlanRef input, const Columns& columns);
/// `kind` may be any but Mark, which `mark_join` builds.
PlanRef join(JoinKind kind, PlanRef left, PlanRef right, ExprRef on);
PlanRef seek_join(PlanRef left, PlanRef right, ExprRef on, Seek seek);
PlanRef mark_join(PlanRef left, PlanRef right, ExprRef on, const Column& mark);
/// Returns a join of the same kind as `original`, and with its mark column if it has one.
PlanRef join_like(const Plan& original, PlanRef left, PlanRef right, ExprRef on);
/// `results` names the calls' columns; without it they are fresh.
PlanRef aggregate(PlanRef input, Columns keys, std::vector<AggregateCall> calls, Columns results = {});
PlanRef distinct(PlanRef input, Columns keys);
PlanRef window(PlanRef input, Columns partition, std::vector<WindowCall> calls, Columns results = {});
/// Returns the input with its ROW_NUMBER as a last column.
PlanRef number_rows(PlanRef input, Columns partition, Ordering order = {});
PlanRef union_all(std::vector<PlanRef> inputs, Columns columns);
PlanRef sort(PlanRef input, Ordering order);
PlanRef limit(PlanRef input, Ordering order, std::optional<std::int64_t> count, std::int64_t offset = 0);
PlanRef flatten(Flatten node, Columns parts = {});
PlanRef shared(PlanRef definition);
PlanRef spool(PlanRef input);
PlanRef barrier(PlanRef input);

/// Returns the scan with each field in `known` replaced by its value, so that the field is not read.
PlanRef scan_knowing(const PlanRef& scan, const std::map<FieldId, ExprRef>& known);

AggregateCall count_rows();

}  // namespace firn::plan
