#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <mutex>
#include <optional>

#include "runtime/write.h"

namespace firn::runtime {

/// The last writes to each table, merged or not, from which a refresh reads its inputs' changes and an index is brought
/// up to date. It also knows about how many rows each table has. It is safe to call from any thread.
class RecentChanges {
 public:
  explicit RecentChanges(std::size_t budget) : budget_(budget) {}

  void add(const WriteRef& write);
  /// Says that a write with this stamp, or a lower one, is in the column store alone. Call it before any snapshot can
  /// have that stamp.
  void note_bulk_write(StorageId table, Stamp stamp);
  void add_rows(StorageId table, std::int64_t rows);
  void undo(const Undo& undo);
  /// Lets go of the table's writes, as when they no longer have all its fields.
  void evict(StorageId table);
  void forget(StorageId table);
  /// Lets go of the writes that are too old to be worth their memory.
  void evict_old();

  /// Returns, in the order of their stamps, the writes that one snapshot has and the other lacks. Returns nothing
  /// unless all of them are here.
  [[nodiscard]] std::optional<Writes> between(StorageId table, const plan::Snapshot& first,
                                              const plan::Snapshot& second) const;
  [[nodiscard]] std::int64_t rows(StorageId table) const;
  /// Whether the table is tiny and is being updated all the time, as a live report is.
  [[nodiscard]] bool is_hot(StorageId table) const;
  [[nodiscard]] std::size_t bytes() const;

 private:
  using Stopwatch = std::chrono::steady_clock;

  struct Table {
    /// Every write with a higher stamp is in `writes`, which is in the order of the stamps.
    Stamp floor = 0;
    std::deque<WriteRef> writes;
    std::int64_t rows = 0;
  };
  struct Arrival {
    StorageId table;
    Stamp stamp;
    Stopwatch::time_point time;
  };

  void raise_floor(Table& table, Stamp floor);
  void evict_first(std::deque<Arrival>& arrivals);

  std::size_t budget_;
  mutable std::mutex mutex_;
  std::map<StorageId, Table> tables_;
  /// When room is short the large writes go first, so that one of them does not push out many small ones.
  std::deque<Arrival> small_arrivals_, large_arrivals_;
  std::size_t bytes_ = 0;
};

}  // namespace firn::runtime
