// Splits tall expressions before a plan is printed, since an engine's time to plan one grows with the square or the
// cube of its height.

#pragma once

#include "plan/plan.h"

namespace firn::plan {

/// The height of the pieces into which an expression is split, and up to which projections are merged.
constexpr int kPieceHeight = 24;

int height_of(const ExprRef& expr);
/// Returns whether every row that evaluates a call evaluates this argument too, and would raise its error.
bool is_always_evaluated(Function function, std::size_t argument);

/// Returns the same rows as a projection or filter, with the lower parts of its tall expressions in projections below
/// it. A part that only some rows evaluate stays in place, since it could fail on the others. Any other node, and one
/// that has nothing to split, is returned as it is.
PlanRef split_tall(const PlanRef& plan);

}  // namespace firn::plan
