#pragma once

#include "delta/rules/delta.h"

// The rule for the best rows of each partition, and the choice among the rules for windows.
namespace firn::delta {

struct RankBound {
  std::int64_t top = 0;
  /// Whether the condition says nothing more than that the rank is at most `top`.
  bool exact = false;
};
/// Returns the bound that `condition` puts on the rank, if `plan` is a window of one ranking function.
std::optional<RankBound> rank_bound(const plan::PlanRef& plan, const plan::ExprRef& condition);
/// Returns the rows of a ranking window whose rank is at most `top`.
plan::PlanRef keep_top(const plan::PlanRef& ranked, std::int64_t top);
/// Returns the bound on the rank, if the plan has the shape that `keep_top` makes.
std::optional<std::int64_t> top_of(const plan::PlanRef& plan);

/// Chooses the strategy of a stage whose core is a Window, and returns the columns that its rule needs stored.
plan::Columns plan_partitions(RefreshStage& stage, std::optional<std::int64_t> top);

/// Returns the top-ranked `rows` in each partition of a KeepTop stage, with their ranks.
plan::PlanRef winners(const RefreshStage& stage, const plan::PlanRef& rows);
/// Merges the change into the stored top rows. `stored` is the stage's rows, under the ids of `stage.stored`.
Revision revise_top(const RefreshStage& stage, const Delta& input, const plan::PlanRef& stored, bool seeks);

}  // namespace firn::delta
