// Sums up logged changes for a merge.
#pragma once

#include <map>

#include "runtime/logged_changes.h"

namespace firn::runtime {

/// What some frames of the log do to one table.
struct TableEntries {
  /// The writes that were not undone, in the order of their stamps.
  Writes writes;
  /// The stamps to undo whose writes are in the column store.
  std::vector<Stamp> undone;
  Stamp purged = 0;
  bool is_dropped = false;
};
std::map<StorageId, TableEntries> by_table(const LoggedFrames& frames);

/// Returns a change for each stretch of writes that have one layout. A version that a stamp up to `purged` removed gets
/// no place in the history table. The writes must outlive the result.
std::vector<engine::NetChange> net_changes(const Writes& writes, Stamp purged);

}  // namespace firn::runtime
