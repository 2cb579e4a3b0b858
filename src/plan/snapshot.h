#pragma once

// Says which row versions of a table a scan sees.

#include <algorithm>
#include <vector>

#include "base/ids.h"

namespace firn::plan {

/// The statements on one table whose writes a reader sees: every stamp up to `highest`, except those `excluded`. A row
/// version is visible when the stamp that wrote it is in the snapshot and the one that removed it is not.
struct Snapshot {
  Stamp highest = 0;
  /// These are in ascending order.
  std::vector<Stamp> excluded;

  bool operator==(const Snapshot&) const = default;
  [[nodiscard]] bool contains(Stamp stamp) const {
    return stamp <= highest && (excluded.empty() || !std::ranges::binary_search(excluded, stamp));
  }
  /// Returns the highest stamp such that all up to it are in the snapshot.
  [[nodiscard]] Stamp complete_through() const {
    return excluded.empty() ? highest : *std::ranges::min_element(excluded) - 1;
  }
};

/// Returns the snapshot of the stamps that are in either.
Snapshot united(const Snapshot& first, const Snapshot& second);
Snapshot without(Snapshot snapshot, const std::vector<Stamp>& stamps);
/// Returns whether `whole` has every stamp of `part`.
bool includes(const Snapshot& whole, const Snapshot& part);

/// One state of a table's rows.
struct TableState {
  StorageId storage{};
  Snapshot snapshot;

  bool operator==(const TableState&) const = default;
};

}  // namespace firn::plan
