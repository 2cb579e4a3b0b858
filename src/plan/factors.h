#pragma once

// Factors shared conditions out of an OR.

#include "plan/expr.h"

namespace firn::plan {

/// Returns the conditions that all arms of an OR share and that cannot fail, such as the `a` of
/// `(a AND b) OR (a AND c)`. A join's equality is often among them.
Exprs common_factors(const Exprs& arms);

}  // namespace firn::plan
