#pragma once

#include "delta/rules/delta.h"

namespace firn::delta {

/// Returns the change of a join, with `sign` after the join's columns. It uses ordered indexes if `seeks` is set.
plan::PlanRef join_change(const plan::Plan& plan, const Delta& left, const Delta& right, const plan::Column& sign,
                          bool seeks);

/// Returns, in two parts, the kept rows of `side` that are to be joined with the few rows of `others`.
Delta::Kept kept_to_join(const Delta& side, const plan::PlanRef& others, const plan::ExprRef& on);

}  // namespace firn::delta
