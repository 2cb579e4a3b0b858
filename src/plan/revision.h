#pragma once

#include "plan/plan.h"

namespace firn::plan {

/// The latest revision of any primitive in the plan. All start at 0, and one whose answer changes for some input gets
/// the next number. A dynamic table's plan hash includes this, so rows that an older answer gave are computed again.
int revision_of(const PlanRef& plan);

}  // namespace firn::plan
