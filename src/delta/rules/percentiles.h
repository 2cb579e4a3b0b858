#pragma once

#include "delta/rules/delta.h"

namespace firn::delta {

/// Returns the state of a FoldGroups stage that has percentiles, for the groups of these input rows.
plan::PlanRef groups_with_percentiles(const RefreshStage& stage, const plan::PlanRef& rows);

/// Returns `groups` with a percentile's three columns added. They have their keys, their new count of values, and their
/// stored state as `old`.
plan::PlanRef with_moved_percentile(const Percentile& percentile, const plan::Columns& keys, const Delta& input,
                                    const plan::PlanRef& groups, const Copy& old);

}  // namespace firn::delta
