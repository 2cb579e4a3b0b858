#pragma once

#include <functional>

#include "runtime/indexes/walk.h"
#include "runtime/lookup.h"

namespace firn::runtime {

/// The keys that a lookup's few rows ask for.
class WantedKeys {
 public:
  /// Throws Declined.
  WantedKeys(const Lookup& lookup, const RowSet& few, Workspace& workspace);

  [[nodiscard]] bool is_empty() const { return keys_.rows == 0; }
  /// Returns what the lookup wants of an unordered index.
  [[nodiscard]] WantedWords words() const;
  /// Returns what the lookup's Seek wants of its ordered index. Throws Declined.
  [[nodiscard]] WantedSpans spans(Workspace& workspace) const;
  /// Returns a plan for the column store that gives the wanted rows of `scan`, and perhaps some more. `offer` makes
  /// rows readable there.
  [[nodiscard]] plan::PlanRef in_store(const plan::PlanRef& scan, bool uses_ranges,
                                       const std::function<plan::PlanRef(RowBlock, const plan::Columns&)>& offer) const;

 private:
  [[nodiscard]] std::vector<ColumnVectorRef> comparable_keys() const;

  const Lookup& lookup_;
  /// The few rows that can have a match, and their keys.
  RowSet few_;
  RowBlock keys_;
};

}  // namespace firn::runtime
