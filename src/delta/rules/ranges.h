#pragma once

#include "delta/rules/lookup.h"

namespace firn::delta {

/// The part of an ordered index in which the rows lie that meet some inequalities with one of a few rows.
struct Range {
  SeekRequest request;
  /// The condition that a row of the few has the bounds. One that lacks any has no match.
  plan::ExprRef is_known = plan::boolean(true);
};

/// In each inequality, `first` reads the rows that are sought.
Range narrowest_range(const std::vector<Inequality>& bounds);

}  // namespace firn::delta
