// The runtime's transactions. A small write is computed in memory, and commits with one frame of the log. A bulk write
// goes to the column store first, and counts once a frame says so.
#pragma once

#include "runtime/merger.h"

namespace firn::runtime {

/// What the transactions on one data directory have in common.
struct Parts {
  Tiers tiers;
  Indexes& indexes;
  Merger& merger;
  Budgets budgets;
  Optimizations optimizations;
  engine::CounterSource counters;
};

/// While the column store may have a bulk write that has not committed, a record of this kind has its stamp as the key
/// and its table as the body. Opening rolls back any that it finds.
inline constexpr const char* kUnfinishedRecord = "unfinished_write";
/// A record of this kind has a table as its key, and as its body the stamp through which that has been purged.
inline constexpr const char* kPurgedRecord = "purged";

/// Rolls back writes. It cannot fail for want of a disk, since the column store undoes them at its next merge.
void roll_back(const Parts& parts, const std::vector<Undo>& undos, log::Records records);

std::unique_ptr<engine::Transaction> begin_transaction(const Parts& parts, const Watch& watch,
                                                       const engine::Retry& previous);

}  // namespace firn::runtime
