// The aggregates that give moments and percentiles.
#pragma once

#include "kernels/moments_input.h"
#include "runtime/operators/evaluate.h"

namespace firn::runtime {

/// The arguments of a call that gives moments.
class MomentsReader {
 public:
  MomentsReader(const plan::AggregateCall& call, const RowSet& input, Workspace& workspace);

  void add(std::size_t row, bool subtracts, Moments& moments) const {
    kernels::add_row(function_, views_, row, subtracts, moments);
  }

 private:
  plan::AggregateFunction function_;
  std::vector<ColumnVectorRef> values_;
  std::vector<ColumnView> views_;
};

/// These take the group of each row, and give a value for each of `count` groups.
ColumnVector moments_by_group(const MomentsReader& reader, const Rows& groups, std::size_t count, StringArena& arena);
ColumnVector percentiles_by_group(const plan::AggregateCall& call, const ColumnVector& values, const Rows& groups,
                                  std::size_t count, StringArena& arena);

}  // namespace firn::runtime
