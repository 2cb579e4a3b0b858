#pragma once

// Detects the correlated subqueries that Snowflake cannot run.

#include <optional>

#include "base/error.h"
#include "plan/plan.h"

namespace firn::bind {

/// Returns the error that Snowflake gives for the plan's first correlated subquery of a shape that it documents as
/// unsupported.
std::optional<Error> unsupported_subquery(const plan::PlanRef& plan);

}  // namespace firn::bind
