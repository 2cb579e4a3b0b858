// A join of a few rows with a table, and the indexes that would spare it reading the rest of that table.
#pragma once

#include <optional>

#include "runtime/indexes/shape.h"
#include "runtime/operators/operators.h"

namespace firn::runtime {

struct Lookup {
  /// An expression of the scan's columns that must equal one of the few rows.
  struct Key {
    plan::ExprRef own, value;
    bool null_safe = false;
  };
  /// How an ordered index serves the join's Seek.
  struct Ordered {
    std::shared_ptr<const plan::Seek> seek;
    IndexShape index;
    /// Whether the index has the reverse of the Seek's order, so that one index serves both directions.
    bool is_reversed = false;
    /// The conditions on the scan's columns that a row must pass, one after another, to reach the join.
    plan::Exprs filters;
  };

  /// The join's other side is filters and projections over `scan`. The join has no use for its rows that lack a match.
  bool few_on_left = false;
  plan::PlanRef scan;
  /// The keys are in the order of the index's terms. There is at least one, unless `ordered` is set. The join may test
  /// more than these.
  std::vector<Key> keys;
  IndexShape index;
  std::optional<Ordered> ordered;
  /// An index of only the rows that pass the filters over `scan`. It is worth building if those are few.
  std::optional<IndexShape> partial;
  /// See `WantedWords::one_serves`.
  bool one_serves = false;

  /// Returns nothing unless the join has that form.
  static std::optional<Lookup> of(const plan::Join& join, const JoinCondition& condition, bool few_on_left);
};

/// Returns the plan with each filter that compares a table's columns with constants, such as `id = 7`, also joined to
/// those constants. A program then has a lookup there.
plan::PlanRef with_lookups(const plan::PlanRef& plan);

}  // namespace firn::runtime
