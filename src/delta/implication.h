#pragma once

// Tests whether one predicate implies another.

#include "plan/expr.h"

namespace firn::delta {

/// Returns a condition that reads no column, and is true only if each row that passes `first` passes `second` too. It
/// goes by AND, OR, IN, and comparisons of one expression with constants, and is false for whatever it cannot tell.
plan::ExprRef implies(const plan::ExprRef& first, const plan::ExprRef& second);

}  // namespace firn::delta
