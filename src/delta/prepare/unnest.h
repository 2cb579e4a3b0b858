#pragma once

// Removes the correlation between a subquery and its outer query.

#include "delta/relational.h"

namespace firn::delta {

/// A correlated plan made independent: it gives its rows for all values of the outer columns at once, each row beside
/// the values that it is for. It may also have rows for values that the outer plan lacks.
struct Unnested {
  plan::PlanRef plan;
  /// The outer columns, and this plan's column for each.
  plan::Columns outer, keys;

  /// Returns the condition that joins it back to the outer plan.
  [[nodiscard]] plan::ExprRef condition() const;
  /// Returns the expression with each outer column replaced by its key.
  [[nodiscard]] plan::ExprRef localized(const plan::ExprRef& expr) const;
};

/// Pushes the distinct values of `outer`'s columns down through `inner`, until nothing below is correlated
/// (Neumann and Kemper, "Unnesting Arbitrary Queries"). `inner` must hold no subquery, sort or limit.
Unnested unnest(const plan::PlanRef& inner, const plan::PlanRef& outer);

/// An unnested aggregate without GROUP BY. It has the groups for the outer values that have rows, and an expression for
/// each of the aggregate's columns once those are left-joined to the outer plan.
struct UnnestedAggregate {
  Unnested groups;
  Replacements results;
};
UnnestedAggregate unnest_aggregate(const plan::PlanRef& aggregate, const plan::PlanRef& outer);

bool is_correlated(const plan::PlanRef& inner, const plan::PlanRef& outer);

}  // namespace firn::delta
