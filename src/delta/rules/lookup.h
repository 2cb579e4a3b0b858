#pragma once

#include "delta/relational.h"

namespace firn::delta {

/// A Lookup selects the rows of a large plan that match one of the few rows of `source`.
struct Lookup {
  plan::PlanRef source;
  /// In each key, `first` reads the large plan and `second` reads `source`. Without keys, every row matches unless
  /// `source` is empty.
  std::vector<Equality> keys;

  /// Makes a lookup by the equalities that `on` has between `target` and `source`.
  static Lookup by_condition(const plan::PlanRef& target, const plan::PlanRef& source, const plan::ExprRef& on);
  /// Makes a lookup by columns that `source` has under the same ids. NULL matches NULL.
  static Lookup by_columns(const plan::PlanRef& source, const plan::Columns& columns);
};

/// Returns exactly the rows of a stateless plan that match. The keys are pushed down to its scans, and each of its
/// joins starts from the side that has them and looks up the other, so the cost follows the matches and not the plan's
/// size.
plan::PlanRef look_up(const plan::PlanRef& plan, const Lookup& lookup);

}  // namespace firn::delta
