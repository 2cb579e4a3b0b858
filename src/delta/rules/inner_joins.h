#pragma once

#include <functional>

#include "delta/rules/delta.h"

namespace firn::delta {

using RowsOfScan = std::function<std::int64_t(const plan::Scan&)>;

/// Three or more inputs of inner joins, which may be joined in any order.
struct JoinGraph {
  /// A change of all the leaves takes a number of joins that is the square of theirs.
  static constexpr std::size_t kMostLeaves = 20;

  plan::PlanRef root;
  std::vector<plan::PlanRef> leaves;
  /// The conjuncts of all the conditions, and the column behind each of the root's. Both read the leaves.
  plan::Exprs conditions;
  Replacements outputs;

  /// Returns nothing unless the plan is such joins, on conditions that cannot fail.
  static std::optional<JoinGraph> of(const plan::PlanRef& plan);

  /// Returns the root over other leaves, which have the same columns.
  [[nodiscard]] plan::PlanRef over(const std::vector<plan::PlanRef>& others) const;
  /// Returns the root's change, with `sign` after its columns. There is a delta for each leaf.
  [[nodiscard]] plan::PlanRef change(const std::vector<Delta>& deltas, const plan::Column& sign,
                                     const RowsOfScan& rows_of) const;
};

}  // namespace firn::delta
