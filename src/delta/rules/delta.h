#pragma once

#include "delta/change.h"
#include "delta/relational.h"

namespace firn::delta {

/// How one operator's rows differ between the two ends of an interval.
///
/// `change` holds only real rows: each with `sign` false was there before, each with `sign` true is there after, and
/// an identity comes at most once with each sign. So after = kept + inserted and before = kept + deleted, and no rule
/// needs to read the past.
struct Delta {
  plan::PlanRef after;
  /// The columns of `after`, and `sign`. It is cheap to read more than once.
  plan::PlanRef change;
  plan::Column sign;
  plan::Columns identity;
  Nulls identity_nulls = Nulls::Absent;
  /// For each identity column, whether it comes from an input that changed.
  std::vector<bool> from_changed;
  /// The kept rows, in two parts.
  struct Kept {
    /// Told from the rest by their stamps.
    plan::PlanRef untouched;
    /// The few whose update was dropped from the change.
    plan::PlanRef rewritten;
  };
  /// Empty where only the change can tell which they are.
  std::optional<Kept> only_kept;

  [[nodiscard]] bool unchanged() const { return plan::is_empty(change); }
  [[nodiscard]] plan::PlanRef half(bool inserted) const;
  /// Those of `rows`, a part of `after`, that are not in the change.
  [[nodiscard]] plan::PlanRef kept(const plan::PlanRef& rows) const;
};

/// The delta of a stage's stateless part.
Delta differentiate(const RefreshStage& stage, const Interval& interval);

/// The change of a join, with `sign` after the join's columns.
plan::PlanRef join_change(const plan::Plan& plan, const Delta& left, const Delta& right, const plan::Column& sign);

/// What a stage's rule gives: the stored rows that may be outdated, with their ids and stamps, and the core's rows in
/// their place.
struct Revision {
  plan::PlanRef stale, fresh;
  /// For a rule that has paired them itself, in place of `stale`: `fresh` has a row for each stale one too, with the
  /// columns of `old`, and `stays` is false where there is no row in its place.
  struct Paired {
    Copy old;
    plan::ExprRef stays;
  };
  std::optional<Paired> paired;
};

/// The two halves of a change, less the rows that left and came back the same in `columns`.
plan::PlanRef net_change(const plan::PlanRef& deleted, const plan::PlanRef& inserted, const plan::Columns& columns);

/// `rows` and a constant sign.
plan::PlanRef signed_as(const plan::PlanRef& rows, const plan::Column& sign, bool inserted);

}  // namespace firn::delta
