// Pure rewrites that bring a plan into the shapes that Trino runs, and runs well.
#pragma once

#include "plan/plan.h"

namespace firn::engine::trino {

/// Trino keeps an order only in the outermost SELECT.
struct Ordered {
  /// The rows have the original plan's columns, and those of `order`.
  plan::PlanRef rows;
  plan::Ordering order;
};
Ordered hoist_order(const plan::PlanRef& plan);

/// Returns the same rows and columns with no subquery, no lateral or ASOF join, and no semi, anti or mark join on keys
/// alone.
plan::PlanRef lower(const plan::PlanRef& plan);

}  // namespace firn::engine::trino
