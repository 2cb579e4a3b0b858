#pragma once

// Merges stacked projections and filters before a plan is printed.

#include "plan/plan.h"

namespace firn::plan {

/// Returns the same rows, with the projections and filters at the top of the plan merged as far as one SELECT can hold
/// them. Rules stack many, and an engine takes longer to plan a nested SELECT than to run it on a small change.
PlanRef collapsed(const PlanRef& plan);

}  // namespace firn::plan
