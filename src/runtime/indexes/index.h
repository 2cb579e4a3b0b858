#pragma once

#include <atomic>
#include <mutex>
#include <variant>

#include "runtime/indexes/layers.h"
#include "runtime/indexes/walk.h"
#include "runtime/table_reader.h"

namespace firn::runtime {

/// Thrown when an index can no longer be brought up to date. It must be built again.
struct StaleIndex : std::exception {};

using WantedRows = std::variant<WantedWords, WantedSpans>;

/// An index carries its columns, so a lookup needs no other read.
///
/// It holds one snapshot, which a lookup moves forward. A reader of any other gets its answer corrected by the recent
/// writes that lie between the two. So writers do nothing for an index, and all refreshes share it. It is safe to call
/// from any thread.
class Index {
 public:
  /// The index becomes stale if a change that it must read from the column store exceeds `capacity`.
  Index(IndexRun base, const engine::ColumnStore& store, Capacity capacity);

  [[nodiscard]] const IndexRun& base() const { return layers_.base(); }
  [[nodiscard]] const IndexShape& shape() const { return base().shape(); }
  [[nodiscard]] plan::TableState state();
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] std::size_t later_rows() const { return later_rows_; }

  /// Returns the wanted ones of a scan's rows, or nothing if the scan's snapshot is too far back. Throws OverCapacity,
  /// Declined, StaleIndex or DamagedIndex.
  std::optional<RowBlock> find(TableReader& reader, const plan::Scan& scan, const WantedRows& wanted,
                               std::size_t most_rows);
  /// Takes in the stamps of a snapshot whose writes are all in the log. Throws StaleIndex or OverCapacity.
  void advance(TableReader& reader, const plan::Snapshot& snapshot);
  /// Takes back writes that are about to be rolled back. Throws StaleIndex.
  void undo(TableReader& reader, const std::vector<Stamp>& stamps);
  /// Merges the later runs, if they are many, into one. That is a nameless file in `folder` if it is large.
  void merge_runs(const std::filesystem::path& folder, std::size_t buffer_bytes);

 private:
  /// The rows by which two snapshots differ.
  struct Difference {
    /// The removed rows have only their stamps and their ids.
    RowBlock removed, added;
  };

  std::optional<Difference> recent_difference(TableReader& reader, const plan::Snapshot& to) const;
  Difference stored_difference(TableReader& reader, const plan::Snapshot& to) const;
  // `correction` leads from the index's snapshot to the scan's.
  RowBlock find_words(TableReader& reader, const plan::Scan& scan, const WantedWords& wanted,
                      const std::optional<Difference>& correction, std::size_t most_rows);
  RowBlock find_spans(TableReader& reader, const plan::Scan& scan, const WantedSpans& wanted,
                      const std::optional<Difference>& correction, std::size_t most_rows);
  void apply(const Difference& difference, plan::Snapshot to);
  void note_size();
  void move_forward(TableReader& reader, const plan::Snapshot& snapshot);

  const engine::ColumnStore& store_;
  Capacity capacity_;
  std::mutex mutex_;
  Layers layers_;
  plan::Snapshot snapshot_;
  bool is_stale_ = false;
  std::atomic<std::size_t> bytes_;
  std::atomic<std::size_t> later_rows_{0};
};

}  // namespace firn::runtime
