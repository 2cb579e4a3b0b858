// Finds stretches of an ordered index's rows.
#pragma once

#include <functional>
#include <limits>
#include <string>

#include "runtime/indexes/sorted_rows.h"

namespace firn::runtime {

/// The rows whose sort keys are at least `low`, and less than `high`.
struct KeySpan {
  static constexpr std::size_t kAll = std::numeric_limits<std::size_t>::max();

  std::string low, high;
  /// Only so many are wanted from its start, or if `backward` from its end, with or without the ties of the last.
  std::size_t count = kAll;
  bool backward = false;
  bool with_ties = false;

  auto operator<=>(const KeySpan&) const = default;
};

/// The intervals that overlap the points from `least` to `greatest`, among those whose sort keys start with `prefix`.
struct Overlap {
  std::string prefix;
  Int128 least = 0, greatest = 0;
};

/// What a lookup wants of an ordered index.
struct WantedSpans {
  std::vector<KeySpan> spans;
  std::vector<Overlap> overlaps;
  /// If this is set, it returns those of some rows that count towards a span's count.
  std::function<Rows(const RowBlock&)> counted;
};

struct Walk {
  SortedParts parts;
  /// If this is set, it says whether the reader sees a row of a part.
  std::function<bool(std::size_t part, std::int64_t position)> is_visible;
  /// The index's columns to read, and their types.
  std::vector<std::size_t> columns;
  std::vector<Type> types;
  std::size_t most_rows = 0;

  /// Returns each wanted row once. Throws OverCapacity.
  [[nodiscard]] RowBlock find(const WantedSpans& wanted) const;
};

}  // namespace firn::runtime
