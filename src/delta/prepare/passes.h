#pragma once

#include <functional>

#include "plan/plan.h"

// The passes that bring a query into the few shapes that have rules, in the order in which they run.
// Each keeps the query's rows, and each but `prune_columns` may give it more columns. They throw NoRule.
namespace firn::delta {

/// Inlines CTEs, drops sorts, turns LIMIT into a filter on ROW_NUMBER, and leaves only constants in VALUES.
plan::PlanRef simplify_operators(const plan::PlanRef& plan);
/// Turns subqueries and lateral joins into plain joins.
plan::PlanRef decorrelate(const plan::PlanRef& plan);
/// Moves predicates down, and orders inner joins so that each has a condition if it can.
plan::PlanRef push_predicates(const plan::PlanRef& plan);
/// Moves the clock out of join conditions, into a column of the left side.
plan::PlanRef hoist_clock(const plan::PlanRef& plan);
/// Aggregates the right side of an outer join before the join, if the aggregate above needs no more of that side.
plan::PlanRef aggregate_below_outer_joins(const plan::PlanRef& plan);
/// A FilterTest answers a question about a filter over one table.
using FilterTest = std::function<bool(const plan::PlanRef&)>;
/// Removes from an aggregate the groups that a selective filter on the other side of a join rules out.
plan::PlanRef narrow_groups(const plan::PlanRef& plan, const FilterTest& is_selective);
/// Splits an aggregate with DISTINCT calls in two, the lower of which counts each value's rows, if both can then be
/// maintained by arithmetic.
plan::PlanRef split_distinct_aggregates(const plan::PlanRef& plan);
/// Returns a plan with exactly the `wanted` columns, which computes and reads nothing that they do not need.
plan::PlanRef prune_columns(const plan::PlanRef& plan, const plan::Columns& wanted);

}  // namespace firn::delta
