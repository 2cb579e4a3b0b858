#pragma once

#include <functional>

#include "plan/build.h"

// Helpers for two-phase aggregation: a lower aggregate computes partial results, and an upper one combines them.
namespace firn::delta {

/// The calls of an aggregate that is being put together.
struct CallList {
  std::vector<plan::AggregateCall> calls;
  plan::Columns results;

  /// Adds the call, and returns a reference to its result.
  plan::ExprRef add(plan::AggregateCall call);
  [[nodiscard]] plan::PlanRef over(const plan::PlanRef& input, const plan::Columns& keys) const {
    return plan::aggregate(input, keys, calls, results);
  }
};

/// Returns a column that holds the partial COUNT, SUM, MIN or MAX for a call.
using PartialResult = std::function<plan::ExprRef(const plan::AggregateCall&)>;

/// Adds to `upper` the calls that combine the partial results of a foldable call, and returns the call's value.
plan::ExprRef add_up(const plan::AggregateCall& call, const PartialResult& partial, CallList& upper);

/// Returns a projection of `upper` with the columns of the aggregate `original`: its keys, then `values` for its calls.
plan::PlanRef in_place_of(const plan::Plan& original, const plan::PlanRef& upper, const plan::Exprs& values);

}  // namespace firn::delta
