#pragma once

// The types and functions that the incremental rules share.

#include "delta/change.h"
#include "delta/relational.h"
#include "delta/rules/lookup.h"

namespace firn::delta {

/// How one operator's rows differ between the two ends of an interval.
///
/// `change` holds only real rows: each with `sign` false was there before, each with `sign` true is there after, and
/// an identity comes at most once with each sign. So after = kept + inserted and before = kept + deleted, and no rule
/// needs to read the past.
struct Delta {
  plan::PlanRef after;
  /// The inserted and deleted rows, with the columns of `after`, and `sign`. It is cheap to read more than once.
  plan::PlanRef change;
  plan::Column sign;
  plan::Columns identity;
  Nulls identity_nulls = Nulls::Absent;
  /// For each identity column, whether it comes from an input that changed.
  std::vector<bool> from_changed;
  /// The rows that are there both before and after, in two parts.
  struct Kept {
    /// The rows that were not written, which their stamps tell from the rest.
    plan::PlanRef untouched;
    /// The few rows that were updated without effect, and so were dropped from the change.
    plan::PlanRef rewritten;
  };
  /// This is empty if the kept rows can be found only by subtracting the change.
  std::optional<Kept> only_kept;

  [[nodiscard]] bool unchanged() const { return plan::is_empty(change); }
  [[nodiscard]] plan::PlanRef half(bool inserted) const;
  /// Returns those of `rows`, a part of `after`, that are not in the change.
  [[nodiscard]] plan::PlanRef kept(const plan::PlanRef& rows) const;
  /// Returns the kept rows that the lookup needs.
  [[nodiscard]] plan::PlanRef kept(const Lookup& lookup) const;
  /// Returns the kept rows that may meet `on` with one of `others`.
  [[nodiscard]] plan::PlanRef partners(const plan::PlanRef& others, const plan::ExprRef& on) const {
    return kept(Lookup::by_condition(after, others, on));
  }
};

/// Returns the delta of a refresh stage's stateless part.
Delta differentiate(const RefreshStage& stage, const Interval& interval);

/// The result of a stage's rule. `stale` has the stored rows that may be outdated, with their ids and stamps, and
/// `fresh` has the core's rows that replace them.
struct Revision {
  plan::PlanRef stale, fresh;
  /// A rule that pairs old and new rows itself sets this in place of `stale`. Then `fresh` has a row for each stale one
  /// too, with the columns of `old`, and `stays` is false where no row replaces it.
  struct Paired {
    Copy old;
    plan::ExprRef stays;
  };
  std::optional<Paired> paired;
};

/// Returns the two halves of a change, without the rows that were deleted and inserted with equal `columns`.
plan::PlanRef net_change(const plan::PlanRef& deleted, const plan::PlanRef& inserted, const plan::Columns& columns);

/// Returns `rows` with a constant `sign` column added.
plan::PlanRef signed_as(const plan::PlanRef& rows, const plan::Column& sign, bool inserted);

}  // namespace firn::delta
