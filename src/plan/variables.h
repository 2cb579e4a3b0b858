// Variables inside an expression. A call of Let, Transform, KeepWhere or Reduce has as its arguments a number, its
// values, and a body in which Bound(number) is its first variable and Bound(number + 1) its second.

#pragma once

#include "plan/expr.h"

namespace firn::plan {

/// Builds a call that binds variables. In `body`, which has no subquery, the columns `variables` stand for its
/// variables. The numbers depend on the body alone, so that calls which are written alike are equal.
ExprRef binding(Function function, const Exprs& values, const Columns& variables, const ExprRef& body,
                const Type& type);

/// Returns whether the expression reads a variable that it does not bind, and so means nothing apart from the call
/// around it.
bool has_free_variable(const ExprRef& expr);

}  // namespace firn::plan
