// The aggregates that follow from exact moments, and percentiles.
#pragma once

#include <optional>

#include "plan/plan.h"
#include "types/moments.h"

namespace firn::plan {

/// Returns the call that gathers the moments from which a statistic follows, or nothing for any other call.
std::optional<AggregateCall> moments_for(const AggregateCall& statistic);
Statistic statistic_of(const AggregateCall& statistic);
/// Returns the scale of the statistic's values, which is zero for FLOATs.
int scale_of_values(const AggregateCall& statistic);
/// Returns the statistic's value, given those moments.
ExprRef from_moments(const AggregateCall& statistic, const ExprRef& moments);

/// Returns whether the call gives moments.
bool is_moments(const AggregateCall& call);
/// Returns the highest power that Moments1, Moments2 or Moments4 sums.
int degree_of(AggregateFunction function);
ExprRef add_moments(ExprRef first, ExprRef second, bool subtracts = false);

/// Returns whether the call is a percentile of all the values of a NUMBER or a FLOAT.
bool is_percentile(const AggregateCall& call);
double fraction_of(const AggregateCall& percentile);

}  // namespace firn::plan
