#pragma once

#include "delta/relational.h"

namespace firn::delta {

/// A Seek as a rule asks for it: in the order of expressions of the large plan, with stretches that are given by
/// expressions of the few rows. Without a stretch it asks for all the matches.
struct SeekRequest {
  struct Term {
    plan::ExprRef value;
    bool descending = false;
    bool nulls_first = true;
  };
  std::vector<Term> order;
  std::vector<plan::Stretch> stretches;
  plan::ExprRef interval_end;

  static SeekRequest in(const plan::Ordering& order, std::vector<plan::Stretch> stretches);
};

/// Returns the stretch, in ascending order with NULL first, of a row that has the least or the greatest value.
plan::Stretch extreme_row(const Type& type, bool greatest);

/// A Lookup selects the rows of a large plan that match one of the few rows of `source`.
struct Lookup {
  plan::PlanRef source;
  /// In each key, `first` reads the large plan and `second` reads `source`. Without keys, every row matches unless
  /// `source` is empty.
  std::vector<Equality> keys;
  /// If this is set, only some of the matches are needed. `terms` computes its columns from those of the large plan.
  std::optional<plan::Seek> seek;
  plan::Assignments terms;

  /// Makes a lookup for the rows of `target` that may meet `on` with one of `source`: by its equalities, and by a
  /// range.
  static Lookup by_condition(const plan::PlanRef& target, const plan::PlanRef& source, const plan::ExprRef& on);
  /// Makes a lookup by columns that `source` has under the same ids. NULL matches NULL.
  static Lookup by_columns(const plan::PlanRef& source, const plan::Columns& columns, const SeekRequest& request = {});
  static Lookup by_keys(const plan::PlanRef& source, std::vector<Equality> keys, const SeekRequest& request = {});

  [[nodiscard]] Lookup without_seek() const { return {source, keys}; }
  /// Returns whether the Seek stops after some rows. It may then move below no operator that drops any.
  [[nodiscard]] bool counts_rows() const;
};

/// Returns exactly the rows of a stateless plan that match, or if the lookup has a Seek perhaps only those that it
/// needs. The keys are pushed down to its scans, and each of its joins starts from the side that has them and looks up
/// the other, so the cost follows the matches and not the plan's size.
plan::PlanRef look_up(const plan::PlanRef& plan, const Lookup& lookup);

/// Returns whether a lookup in the plan can stop after a count of rows, as it cannot above a join.
bool can_count_rows(const plan::PlanRef& plan);

}  // namespace firn::delta
