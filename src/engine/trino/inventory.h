#pragma once

#include <mutex>
#include <shared_mutex>

#include "engine/trino/address.h"
#include "engine/trino/tables.h"

namespace firn::engine::trino {

/// What must be removed from the cluster unless some work commits: rows under a stamp, or else a whole table.
/// It is stored before the statement that could cause it is sent.
struct Cleanup {
  std::string key;
  std::string table;
  std::set<Stamp> stamps;
  /// That of the statements which may be running still. Empty if all are known to have ended.
  std::string source;
  /// Once it has been paid with `source` in doubt: when to pay it a last time.
  std::optional<Instant> again_at;
};

/// How much a table needs tidying.
struct MaintenanceNeed {
  std::int64_t writes = 0;
  /// The versions that were removed by stamps up to this one can go. Zero if there are none.
  Stamp purge_through = 0;
  Instant last_write;
};

/// What a piece of work changes in the inventory when it commits.
struct InventoryChange {
  std::set<StorageId> reshaped, dropped;
  std::vector<Cleanup> cancelled, scheduled;
  std::map<StorageId, MaintenanceNeed> needs;
  std::int64_t last_row_id = 0;
};

/// The tables on the cluster and what is owed to them, kept in the local database. Safe to call from any thread.
class Inventory {
 public:
  /// Whatever an earlier run has pledged is owed now.
  Inventory(Engine& local, const Address& address, const std::string& schema);

  /// As Engine::adopt.
  Stamp adopt(const std::map<StorageId, Stamp>& kept);

  /// A name that no run has used.
  std::string new_name(std::string_view prefix);
  [[nodiscard]] Sql qualified(const std::string& name) const { return schema_ + '.' + print_name(name); }
  [[nodiscard]] const Sql& schema() const { return schema_; }

  [[nodiscard]] bool has_table(StorageId id) const;
  [[nodiscard]] bool has_table(const std::string& name) const;
  [[nodiscard]] Table table(StorageId id) const;
  [[nodiscard]] Target target(StorageId id) const;
  /// Takes effect at once, and lasts once an InventoryChange::reshaped that names it is committed. An empty one removes
  /// it.
  void set_table(StorageId id, std::optional<Table> table);
  /// Iceberg fails a statement that changes rows if another commits meanwhile, so such statements take turns.
  std::shared_ptr<std::shared_timed_mutex> turns_of(const std::string& table);

  /// Stores it, so that it is owed after a crash.
  void store(const Cleanup& cleanup);
  void schedule(const std::vector<Cleanup>& cleanups);
  /// Makes the entries durable together with the records.
  void commit(const InventoryChange& entries, std::vector<Record> records);

  [[nodiscard]] std::vector<Cleanup> cleanups_due(Instant now) const;
  /// Without `again_at` it is forgotten.
  void note_cleaned(const Cleanup& cleanup);
  [[nodiscard]] std::map<StorageId, MaintenanceNeed> needs() const;
  /// `done` is what has been tidied away. After the `last` time, nothing is left to do until the next write.
  void note_tidied(StorageId id, const MaintenanceNeed& done, bool last);
  [[nodiscard]] std::int64_t last_row_id() const;

 private:
  Engine& local_;
  Sql schema_;
  std::string process_tag_;
  /// Held from making records until they have taken effect in memory, and never while waiting for the cluster.
  std::mutex writing_;
  mutable std::mutex mutex_;
  std::int64_t names_ = 0;
  std::map<StorageId, Table> tables_;
  std::map<std::string, Cleanup> cleanups_;
  std::map<StorageId, MaintenanceNeed> needs_;
  std::map<std::string, std::weak_ptr<std::shared_timed_mutex>> turns_;
  std::int64_t last_row_id_ = 0;
};

/// Takes the lock, unless it is stopped first.
template <class Lock>
Lock wait_for_turn(std::shared_timed_mutex& turns, const std::stop_token& stop) {
  constexpr std::chrono::milliseconds kBetweenLooks{50};
  Lock lock(turns, std::defer_lock);
  while (!lock.try_lock_for(kBetweenLooks)) {
    if (stop.stop_requested()) throw cancelled_error();
  }
  return lock;
}

}  // namespace firn::engine::trino
