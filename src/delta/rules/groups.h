#pragma once

#include "delta/rules/delta.h"

// The rules for aggregates, DISTINCT among them.
namespace firn::delta {

/// MIN or MAX.
bool is_extreme(const plan::AggregateCall& call);
/// Whether a call can be kept from its stored result and the change alone. Float sums cannot: rounding would stay
/// behind when a row leaves.
bool is_foldable(const plan::AggregateCall& call);
/// The sum behind an AVG, and the AVG from its parts.
plan::AggregateCall sum_for(const plan::AggregateCall& average);
plan::ExprRef average(const plan::ExprRef& sum, const plan::ExprRef& count, const Type& type);

/// Chooses the strategy of a stage whose core is an Aggregate, and returns the columns that its rule needs stored.
plan::Columns plan_groups(RefreshStage& stage);

/// Whether the stage only counts and sums the rows of its scans. The halves of an update then cancel in the sums,
/// sooner than they could be paired.
bool only_adds_up(const RefreshStage& stage);

/// `stored` is the stage's rows, under the ids of `stage.stored`.
Revision fold_groups(const RefreshStage& stage, const Delta& input, const plan::PlanRef& stored);

}  // namespace firn::delta
