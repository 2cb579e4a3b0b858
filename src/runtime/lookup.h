// A join of a few rows with a table, and the ways of reading only what it needs of that table.
#pragma once

#include <functional>
#include <optional>

#include "runtime/indexes/shape.h"
#include "runtime/operators/operators.h"

namespace firn::runtime {

struct Lookup {
  /// A column of the scan that must equal an expression of the few rows.
  struct Key {
    plan::Column column;
    plan::ExprRef value;
    bool null_safe = false;
  };

  /// The join's other side is filters and projections over `scan`. The join has no use for its rows that lack a match.
  bool few_on_left = false;
  plan::PlanRef scan;
  /// The keys are in the order of their fields, and there is at least one. The join may test more than these.
  std::vector<Key> keys;
  IndexShape index;

  /// Returns nothing unless the join has that form.
  static std::optional<Lookup> of(const plan::Join& join, const JoinCondition& condition, bool few_on_left);
};

/// Returns the plan with each filter that compares a table's columns with constants, such as `id = 7`, also joined to
/// those constants. A program then has a lookup there.
plan::PlanRef with_lookups(const plan::PlanRef& plan);

/// The keys that a lookup's few rows ask for.
class WantedKeys {
 public:
  /// Throws Declined.
  WantedKeys(const Lookup& lookup, const RowSet& few, Workspace& workspace);

  [[nodiscard]] bool is_empty() const { return keys_.rows == 0; }
  /// Returns the key words for an index, in order.
  [[nodiscard]] Words words() const;
  /// Returns a plan for the column store that gives the wanted rows of `scan`, and perhaps some more. `offer` makes
  /// rows readable there.
  [[nodiscard]] plan::PlanRef in_store(const plan::PlanRef& scan, bool uses_ranges,
                                       const std::function<plan::PlanRef(RowBlock, const plan::Columns&)>& offer) const;

 private:
  [[nodiscard]] std::vector<ColumnVectorRef> comparable_keys() const;

  const Lookup& lookup_;
  RowBlock keys_;
};

}  // namespace firn::runtime
