#pragma once

#include <atomic>
#include <mutex>

#include "runtime/indexes/base.h"
#include "runtime/indexes/recent_rows.h"
#include "runtime/table_reader.h"

namespace firn::runtime {

/// Thrown when an index can no longer be brought up to date. It must be built again.
struct StaleIndex : std::exception {};

/// An index that carries its columns: a base, less the rows that have left since, and with those that have come.
///
/// It holds one snapshot, which a lookup moves forward. A reader of any other gets its answer corrected by the recent
/// writes that lie between the two. So writers do nothing for an index, and all refreshes share it. It is safe to call
/// from any thread.
class Index {
 public:
  /// Bringing the index forward may take a change of `capacity`.
  Index(IndexBase base, const engine::ColumnStore& store, Capacity capacity);

  [[nodiscard]] const IndexBase& base() const { return base_; }
  [[nodiscard]] const IndexShape& shape() const { return base_.shape(); }
  [[nodiscard]] plan::TableState state();
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] std::size_t recent_rows() const { return recent_rows_; }

  /// Returns those of a scan's rows that have one of the key words, which must be in order. Returns nothing if the
  /// scan's snapshot is too far back. Throws OverCapacity, StaleIndex or DamagedIndex.
  std::optional<RowBlock> find(TableReader& reader, const plan::Scan& scan, const Words& words, std::size_t most_rows);
  /// Takes in the stamps of a snapshot whose writes are all in the log. Throws StaleIndex or OverCapacity.
  void advance(TableReader& reader, const plan::Snapshot& snapshot);
  /// Takes back writes that are about to be rolled back. Throws StaleIndex.
  void undo(TableReader& reader, const std::vector<Stamp>& stamps);

 private:
  /// The rows to take away, as their ids, and those to add.
  struct Difference {
    ColumnVectorRef removed;
    RowBlock added;
  };

  std::optional<Difference> recent_difference(TableReader& reader, const plan::Snapshot& to) const;
  Difference stored_difference(TableReader& reader, const plan::Snapshot& to) const;
  void apply(const Difference& difference, plan::Snapshot to);
  void move_forward(TableReader& reader, const plan::Snapshot& snapshot);

  IndexBase base_;
  const engine::ColumnStore& store_;
  Capacity capacity_;
  std::mutex mutex_;
  plan::Snapshot snapshot_;
  /// The rows whose version in the base has been removed.
  IdSet gone_;
  RecentRows recent_;
  bool is_stale_ = false;
  std::atomic<std::size_t> bytes_;
  std::atomic<std::size_t> recent_rows_{0};
};

}  // namespace firn::runtime
