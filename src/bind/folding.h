#pragma once

// Constant folding.

#include "plan/expr.h"

namespace firn::bind {

/// Folds simple arithmetic or concatenation of literals into a literal, and returns any other expression as it is. It
/// uses no engine, since a dynamic table is bound without one.
plan::ExprRef folded(const plan::ExprRef& expr);

}  // namespace firn::bind
