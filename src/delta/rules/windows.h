#pragma once

#include "delta/rules/delta.h"

namespace firn::delta {

/// Returns whether a change can be followed through all the window's calls without reading whole partitions.
bool can_revise(const plan::Window& node);
/// Gives a stage whose core is such a window its strategy, and returns the columns that its rule needs stored.
plan::Columns plan_windows(RefreshStage& stage);

/// Returns the rows whose values may differ. `stored` is the stage's rows, under the ids of `stage.stored`.
Revision revise_windows(const RefreshStage& stage, const Delta& input, const plan::PlanRef& stored);

}  // namespace firn::delta
