#pragma once

#include "runtime/indexes/segment.h"
#include "runtime/indexes/sorted_rows.h"

namespace firn::runtime {

/// Segments of an ordered index whose sort keys do not overlap, so that together they are one sorted list of rows.
class SegmentSequence {
 public:
  /// Arranges the segments in as few sequences as can hold them.
  static std::vector<SegmentSequence> of(std::vector<Segment> segments);

  /// The result reads this sequence and `gone`. Each call must be given the same set, which may only have grown.
  std::unique_ptr<SortedRows> rows(const IdSet& gone);

 private:
  class Reader;

  std::vector<Segment> segments_;
  /// The position of each segment's first row, and then the number of rows.
  std::vector<std::int64_t> starts_{0};
  /// For each block of rows, whether a reader has found them all removed.
  std::vector<bool> is_block_removed_;
};

}  // namespace firn::runtime
