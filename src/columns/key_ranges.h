#pragma once

#include "columns/column_vector.h"

namespace firn {

/// A few ranges that hold all of some keys. A table in the order of its key skips whatever lies between them.
struct KeyRanges {
  struct Range {
    std::int64_t first, last;
  };

  /// Requires at least one key.
  explicit KeyRanges(const Words& keys);

  /// Returns how many whole numbers the ranges hold.
  [[nodiscard]] Int128 span() const;

  std::vector<Range> ranges;
};

}  // namespace firn
