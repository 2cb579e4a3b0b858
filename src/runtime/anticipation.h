#pragma once

#include "runtime/transaction.h"

namespace firn::runtime {

/// Builds the indexes on large tables that these changes would look rows up in, so that a new dynamic table's first
/// refreshes are quick too. It takes the changes in order, and leaves out any unordered index that is unlikely to be
/// done within what is left of `budget`. Those are built when they are first missed.
void build_likely_indexes(const Parts& parts, const std::vector<plan::Changes>& changes, Duration budget,
                          const Watch& watch);

}  // namespace firn::runtime
