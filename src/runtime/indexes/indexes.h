#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "runtime/indexes/index.h"

namespace firn::runtime {

/// The indexes of all tables. There is at most one for each table and key, with every field that its readers want. A
/// large one is built in the background, and a record in the log names its file. It is safe to call from any thread.
class Indexes {
 public:
  /// An empty directory means that no index outlasts the process.
  Indexes(const Tiers& tiers, const std::filesystem::path& directory, Budgets budgets);
  ~Indexes() { close(); }
  Indexes(const Indexes&) = delete;
  Indexes& operator=(const Indexes&) = delete;

  /// Opens the files that are still of use, and removes the others. `purged` has each table, with the stamp up to which
  /// its removed versions may be gone. Returns the highest stamp in the snapshot of any file.
  Stamp open(const std::map<StorageId, Stamp>& purged);
  /// Ends any build, and lets go of every index. The files stay.
  void close();

  /// Returns the wanted ones of a scan's rows, or nothing if no index serves. Throws OverCapacity.
  std::optional<RowBlock> find(TableReader& reader, const plan::Scan& scan, const IndexShape& shape,
                               const WantedRows& wanted, std::size_t most_rows);
  [[nodiscard]] bool has(StorageId table, const IndexShape& shape) const;
  /// Builds an index now, on the reader's transaction, unless its key cannot be computed.
  void build(TableReader& reader, const plan::TableState& state, IndexShape shape);
  /// Asks for an index in the background, once it has been missed `patience` times.
  void note_miss(const plan::TableState& state, const IndexShape& shape, int patience);
  /// Asks for an index in the background, unless it has ever been asked for.
  void anticipate(const plan::TableState& state, const IndexShape& shape);
  /// Says that a statement's lookup found too many rows for an index to be of use. `is_unselective` then says so for a
  /// while.
  void note_unselective(StorageId table, const IndexShape& shape);
  [[nodiscard]] bool is_unselective(StorageId table, const IndexShape& shape) const;
  /// Returns when no build is waiting or running, or at the deadline.
  void await_builds(const Watch& watch, std::chrono::steady_clock::time_point deadline = Time::max());

  /// Brings the table's indexes past the stamps whose removed versions are about to be purged.
  void advance_through(StorageId table, Stamp stamp);
  void undo(const Undo& undo);
  void forget(StorageId table);
  /// Merges runs, builds again the indexes that have gained many rows, and drops those that are unused or do not fit.
  void maintain();
  [[nodiscard]] std::size_t bytes() const;

 private:
  using Time = std::chrono::steady_clock::time_point;
  using Key = std::pair<StorageId, std::string>;
  using IndexRef = std::shared_ptr<Index>;

  struct Wanted {
    plan::TableState state;
    IndexShape shape;
  };
  struct Slot {
    IndexRef index;
    Time used;
    int misses = 0;
    std::optional<Wanted> wanted;
    /// After a build has failed, none is tried until then.
    Time refused_until;
    Time unselective_until;
  };

  [[nodiscard]] std::vector<IndexRef> indexes_of(StorageId table) const;
  /// Returns null if the key cannot be computed for some row.
  [[nodiscard]] IndexRef scan_into_index(TableReader& reader, const Wanted& wanted) const;
  /// These two require the lock.
  void replace(Slot& slot, IndexRef index);
  void request(Slot& slot, Wanted wanted);
  void discard(const IndexRef& index);
  void merge_runs();
  void run_builds(const std::stop_token& stop);

  Tiers tiers_;
  std::filesystem::path folder_;
  bool keeps_files_;
  Budgets budgets_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<Key, Slot> slots_;
  std::deque<Key> queue_;
  /// The build that the background thread is running, and the means to cancel it.
  std::optional<Wanted> building_;
  std::stop_source stop_build_;
  std::jthread builder_;
};

}  // namespace firn::runtime
