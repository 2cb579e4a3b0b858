#pragma once

#include <span>

#include "columns/column_view.h"
#include "plan/statistics.h"
#include "types/moments.h"

namespace firn::kernels {

/// Adds a row of the arguments of a call that gives moments, or subtracts it. A row with a NULL is passed over.
inline void add_row(plan::AggregateFunction function, std::span<const ColumnView> args, std::size_t row, bool subtracts,
                    Moments& moments) {
  if (args.front().is_null(row) || args.back().is_null(row)) return;
  if (function == plan::AggregateFunction::MomentsOfMoments) {
    moments.add(Moments::of(args[0].text(row)), subtracts);
  } else if (function == plan::AggregateFunction::MomentsOfPairs) {
    moments.add_pair(args[0].floating(row), args[1].floating(row), subtracts);
  } else if (args[0].is_integer()) {
    moments.add_digits(args[0].integer(row), plan::degree_of(function), subtracts);
  } else {
    moments.add(args[0].floating(row), plan::degree_of(function), subtracts);
  }
}

}  // namespace firn::kernels
