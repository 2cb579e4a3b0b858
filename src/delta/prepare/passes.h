#pragma once

#include <functional>

#include "plan/plan.h"

// The passes that bring a query into the few shapes that have rules, in the order in which they run.
// Each keeps the query's rows, and each but `prune_columns` may give it more columns. They throw NoRule.
namespace firn::delta {

/// A FilterTest answers a question about a filter over one table.
using FilterTest = std::function<bool(const plan::PlanRef&)>;

/// The rewrites that change what is stored, and no result.
struct Rewrites {
  bool aggregates_first = false;
  /// These two need functions that only the embedded engine has.
  bool folds_statistics = false;
  bool recurses = false;
  /// Says whether a filter keeps few rows. It is null if no filter does.
  FilterTest is_selective;
  /// Says whether many rows of a plan have the same values. It is null if none do.
  std::function<bool(const plan::PlanRef&)> repeats_often;
};

/// Runs all the passes below. In the result, a Shared stands for rows that are stored as a refresh stage.
plan::PlanRef prepare(const plan::PlanRef& query, const Rewrites& rewrites);

/// Drops sorts, turns LIMIT into a filter on ROW_NUMBER, and leaves only constants in VALUES.
plan::PlanRef simplify_operators(const plan::PlanRef& plan);
/// Inlines each common table that is read once, or that would save no work by being stored.
plan::PlanRef inline_common_tables(const plan::PlanRef& plan);
/// Turns subqueries and lateral joins into plain joins.
plan::PlanRef decorrelate(const plan::PlanRef& plan);
/// Applies `pass` to the plan, and then to each common table, less the rows and columns that none of its readers wants.
plan::PlanRef narrow_common_tables(const plan::PlanRef& plan,
                                   const std::function<plan::PlanRef(const plan::PlanRef&)>& pass);
/// Moves predicates down, though not into common tables, and orders inner joins so that each has a condition if it can.
plan::PlanRef push_predicates(const plan::PlanRef& plan);
/// Moves the clock out of join conditions, into a column of the left side.
plan::PlanRef hoist_clock(const plan::PlanRef& plan);
/// Aggregates the right side of an outer join before the join, if the aggregate above needs no more of that side.
plan::PlanRef aggregate_below_outer_joins(const plan::PlanRef& plan);
/// Removes from an aggregate the groups that a selective filter on the other side of a join rules out.
plan::PlanRef narrow_groups(const plan::PlanRef& plan, const FilterTest& is_selective);
/// Turns an aggregate over whole partitions into a join with their totals.
plan::PlanRef join_partition_totals(const plan::PlanRef& plan, bool folds_statistics);
/// Computes statistics of FLOATs, and running averages, from parts that can be added up.
plan::PlanRef split_statistics(const plan::PlanRef& plan, bool folds_statistics);
/// Splits an aggregate with DISTINCT calls in two, the lower of which counts each value's rows, if both can then be
/// maintained by arithmetic.
plan::PlanRef split_distinct_aggregates(const plan::PlanRef& plan);
/// Returns a plan with exactly the `wanted` columns, which computes and reads nothing that they do not need.
plan::PlanRef prune_columns(const plan::PlanRef& plan, const plan::Columns& wanted);
/// Stores the rows of a join where a rule above it must find a few of very many, since only stored rows have indexes.
plan::PlanRef store_for_seeks(const plan::PlanRef& plan, const Rewrites& rewrites);
/// Stores the rows of a very long chain of joins at intervals.
plan::PlanRef split_long_joins(const plan::PlanRef& plan);

/// Leaves calls of user code only in projections that do nothing else. No pass may follow this one.
plan::PlanRef isolate_user_calls(const plan::PlanRef& plan);

}  // namespace firn::delta
