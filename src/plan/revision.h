#pragma once

// Tracks the primitives whose results have changed between releases.

#include "plan/plan.h"

namespace firn::plan {

/// Returns the highest revision of any primitive in the plan. Every primitive starts at 0, and one whose result changes
/// for some input gets the next number. A dynamic table's plan hash includes this, so that rows from an older revision
/// are computed again.
int revision_of(const PlanRef& plan);

}  // namespace firn::plan
