// Binds the repeated parts of an expression to variables, so that each is planned and evaluated once.

#pragma once

#include "plan/expr.h"

namespace firn::plan {

/// Returns whether an engine may write out the call's first argument more than once.
bool repeats_operand(const Call& call);

/// Returns the expression with a Let for each part that it holds more than once, by pointer, and that is volatile or
/// would multiply its size. Other parts stay in view of rules and of pushdown. A part is evaluated on no more rows than
/// before. The search does not enter subqueries, nor `finished`, which are parts that have been through this already.
ExprRef bind_repeats(const ExprRef& expr, const Exprs& finished = {});

}  // namespace firn::plan
