// Decides which expressions may be evaluated on rows that their author must not see. An error reveals something about
// the row that raised it, by its text and by occurring at all, so only an expression that raises none may cross a
// Barrier.
#pragma once

#include "plan/plan.h"

namespace firn::plan {

/// Returns whether the expression raises no error on any row. Unlike `can_fail`, this counts overflow and limits on
/// length.
bool is_leakproof(const ExprRef& expr);

/// Returns whether the expression, or a subquery in it, might raise an error.
bool may_raise(const ExprRef& expr);
/// Returns whether any operator of the plan might raise an error.
bool may_raise(const PlanRef& plan);

/// Copies each filter's leakproof conditions below the barriers under it, so that scans can still skip rows.
PlanRef filter_below_barriers(const PlanRef& plan);

}  // namespace firn::plan
