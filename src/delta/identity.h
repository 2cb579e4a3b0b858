#pragma once

// Gives each row of a plan an identity that lasts from one refresh to the next.

#include <map>

#include "plan/plan.h"

namespace firn::delta {

/// A plan with columns that tell its rows apart, and that stay with a row for as long as its sources live.
struct Identified {
  plan::PlanRef plan;
  /// The identity columns, as the sort order in which the rows would most naturally come.
  plan::Ordering order;

  [[nodiscard]] plan::Columns identity() const;
};

using Identities = std::map<plan::PlanRef, plan::Columns>;

/// Carries row ids, group keys, union branches and array positions up through a plan, as plain columns.
/// Rows that come from a file, a recursion or a volatile CTE have only their values, which may repeat.
class Identifier {
 public:
  Identified operator()(const plan::PlanRef& plan);
  /// Says that these columns tell a plan's rows apart.
  void assume(const plan::PlanRef& plan, plan::Columns identity) { assumed_[plan] = std::move(identity); }
  /// Returns the identity of each plan that this has returned.
  [[nodiscard]] const Identities& identities() const { return identities_; }

 private:
  Identified identify(const plan::PlanRef& plan);
  Identified of_project(const plan::PlanRef& plan, const plan::Project& node);
  Identified of_union(const plan::PlanRef& plan, const plan::UnionAll& node);
  Identified of_shared(const plan::PlanRef& plan, const plan::Shared& node);
  Identified of_leading_inputs(const plan::PlanRef& plan, std::size_t count, plan::Ordering order = {});

  std::map<plan::PlanRef, Identified> definitions_;
  Identities assumed_, identities_;
};

/// Returns `order`, then the keys of `more` on other columns.
plan::Ordering then_by(plan::Ordering order, const plan::Ordering& more);

}  // namespace firn::delta
