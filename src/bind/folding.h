#pragma once

#include "plan/expr.h"

namespace firn::bind {

/// A literal in place of simple arithmetic or concatenation of literals; any other expression as it is. It needs no
/// engine, since a dynamic table is bound without one.
plan::ExprRef folded(const plan::ExprRef& expr);

}  // namespace firn::bind
