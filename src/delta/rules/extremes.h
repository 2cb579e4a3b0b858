#pragma once

#include "delta/rules/delta.h"

namespace firn::delta {

/// Returns the groups of a FoldGroups stage with their state, in which those that have `lost` an extreme have found it
/// again.
plan::PlanRef with_found_extremes(const RefreshStage& stage, const Delta& input, const plan::PlanRef& groups,
                                  const plan::Column& lost, bool seeks);

}  // namespace firn::delta
