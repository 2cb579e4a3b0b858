#pragma once

#include <memory>
#include <optional>

#include "runtime/indexes/recent_rows.h"
#include "runtime/indexes/run.h"

namespace firn::runtime {

/// An index's rows, as a log-structured merge tree: a base run, the later runs, and a hash table of the latest rows. A
/// row that is removed stays in its run, and is listed beside it. The caller provides the locking.
class Layers {
 public:
  struct Layer {
    std::shared_ptr<IndexRun> run;
    /// The stamps that wrote the run's rows lie between these.
    Stamp oldest = 0, newest = 0;
    /// The ids of the rows that have been removed since. It may have other ids too.
    IdSet gone;
  };

  explicit Layers(IndexRun base);

  /// The base never changes, so it may be read without the lock.
  [[nodiscard]] const IndexRun& base() const { return *base_; }
  /// Returns about how many rows there are outside the base.
  [[nodiscard]] std::size_t later_rows() const;
  [[nodiscard]] std::size_t heap_bytes() const;

  /// Removes the row versions that have these ids, and were written by these stamps.
  void remove(const Words& ids, const Words& stamps);
  /// Throws Declined.
  void add(const RowBlock& scanned);
  /// Returns the rows that have one of the words, in several blocks. Rows that were not `written_in` a snapshot may be
  /// left out. `owners` and `arena` keep the long strings. Throws OverCapacity, or DamagedIndex.
  std::vector<RowBlock> find(const Words& words, const WordSearch& search,
                             const std::optional<plan::Snapshot>& written_in,
                             std::vector<std::shared_ptr<const void>>& owners, StringArena& arena);
  /// Returns an ordered index's rows, for as long as they do not change. Throws DamagedIndex.
  SortedParts sorted(std::vector<std::shared_ptr<const void>>& owners, StringArena& arena);

  /// Returns a copy of the last layers if they are worth merging, and no merge is under way. If it returns any,
  /// `finish_merge` must follow.
  std::vector<Layer> begin_merge();
  /// Puts a run in place of the layers that `begin_merge` returned. Without a run, they stay.
  void finish_merge(const std::vector<Layer>& merged, std::optional<IndexRun> run);

 private:
  void add_run(const RowBlock& rows);

  std::shared_ptr<const IndexRun> base_;
  std::vector<Layer> layers_;
  RecentRows recent_;
  /// While a merge is under way, these are the ids that have been removed since it began.
  std::optional<IdSet> gone_meanwhile_;
};

}  // namespace firn::runtime
