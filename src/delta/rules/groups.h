#pragma once

#include "delta/rules/delta.h"

// The rules for aggregates, DISTINCT among them.
namespace firn::delta {

/// Returns whether the call is MIN or MAX.
bool is_extreme(const plan::AggregateCall& call);
/// Returns whether a call can be maintained from its stored result and the change alone. A float sum cannot, since
/// rounding would stay behind when a row leaves, but its moments can.
bool is_foldable(const plan::AggregateCall& call);
/// `sum_for` returns the SUM that an AVG is computed from, and `average` computes the AVG from that and the count.
plan::AggregateCall sum_for(const plan::AggregateCall& average);
plan::ExprRef average(const plan::ExprRef& sum, const plan::ExprRef& count, const Type& type);

/// Chooses the strategy of a stage whose core is an Aggregate, and returns the columns that its rule needs stored.
plan::Columns plan_groups(RefreshStage& stage, bool with_percentiles);
/// Returns whether that strategy would be FoldGroups.
bool can_fold(const plan::Aggregate& node, bool with_percentiles);

/// Returns whether the stage only counts and sums the rows of its scans. The halves of an update then cancel in the
/// sums, which is quicker than pairing them.
bool only_adds_up(const RefreshStage& stage);

/// Adds the change to the stored groups. `stored` is the stage's rows, under the ids of `stage.stored`.
Revision fold_groups(const RefreshStage& stage, const Delta& input, const plan::PlanRef& stored, bool seeks);

}  // namespace firn::delta
