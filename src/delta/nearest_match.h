#pragma once

#include "plan/plan.h"

namespace firn::delta {

/// Rewrites an ASOF join as a left join that keeps, of each left row's matches, the first in the order of the
/// inequality. It is for the places where an engine has no such join.
plan::PlanRef nearest_match(const plan::PlanRef& plan, const plan::Join& node);

}  // namespace firn::delta
