// What Firn records locally about its tables on the cluster.
#pragma once

#include <mutex>
#include <shared_mutex>

#include "engine/trino/address.h"
#include "engine/trino/tables.h"

namespace firn::engine::trino {

/// A cleanup says what must be removed from the cluster unless its transaction commits: the rows under some stamps, or
/// else a whole table. It is stored before the statement that could make it necessary is sent.
struct Cleanup {
  std::string key;
  std::string table;
  std::set<Stamp> stamps;
  /// The client source of the statements that may still be running. It is empty if all are known to have ended.
  std::string source;
  /// If the cleanup was done while its statements' outcome was in doubt, this is when to do it one last time.
  std::optional<Instant> again_at;
};

/// What has happened to a table since its files were last merged and its old versions purged.
struct MaintenanceNeed {
  std::int64_t writes = 0;
  /// The versions that were removed by stamps up to this one can go. It is zero if there are none.
  Stamp purge_through = 0;
  Instant last_write;
};

/// What a transaction changes in the inventory when it commits.
struct InventoryChange {
  std::set<StorageId> reshaped, dropped;
  std::vector<Cleanup> cancelled, scheduled;
  std::map<StorageId, MaintenanceNeed> needs;
  std::int64_t last_row_id = 0;
};

/// The tables on the cluster, with their pending cleanups and maintenance, kept in the local database. It is safe to
/// call from any thread.
class Inventory {
 public:
  /// Every cleanup that an earlier process has stored is due at once.
  Inventory(Engine& local, const Address& address, const std::string& schema);

  /// Does what Engine::adopt does.
  Stamp adopt(const StoredTables& kept);

  /// Returns a name that neither this process nor an earlier one has used.
  std::string new_name(std::string_view prefix);
  [[nodiscard]] Sql qualified(const std::string& name) const { return schema_ + '.' + print_name(name); }
  [[nodiscard]] const Sql& schema() const { return schema_; }

  [[nodiscard]] bool has_table(StorageId id) const;
  [[nodiscard]] bool has_table(const std::string& name) const;
  [[nodiscard]] Table table(StorageId id) const;
  /// Returns about how many rows a table has, and adds to that.
  std::int64_t count_rows(StorageId id, std::int64_t more = 0);
  [[nodiscard]] Target target(StorageId id) const;
  /// The table takes effect at once, and is durable once an InventoryChange that lists it as reshaped is committed. An
  /// empty `table` removes it.
  void set_table(StorageId id, std::optional<Table> table);
  /// Iceberg fails a statement that changes rows if another commits meanwhile, so such statements take turns.
  std::shared_ptr<std::shared_timed_mutex> turns_of(const std::string& table);

  /// Stores the cleanup, so that it is done after a crash. `schedule` makes cleanups due in this process.
  void store(const Cleanup& cleanup);
  void schedule(const std::vector<Cleanup>& cleanups);
  /// Makes the entries durable together with the records.
  void commit(const InventoryChange& entries, std::vector<Record> records);

  [[nodiscard]] std::vector<Cleanup> cleanups_due(Instant now) const;
  /// The cleanup is forgotten unless it has `again_at`.
  void note_cleaned(const Cleanup& cleanup);
  [[nodiscard]] std::map<StorageId, MaintenanceNeed> needs() const;
  /// `done` is what has been tidied away. After the `last` time, nothing is left to do until the next write.
  void note_tidied(StorageId id, const MaintenanceNeed& done, bool last);
  [[nodiscard]] std::int64_t last_row_id() const;

 private:
  Engine& local_;
  Sql schema_;
  std::string process_tag_;
  /// This is held from making records until they have taken effect in memory, and never while waiting for the cluster.
  std::mutex writing_;
  mutable std::mutex mutex_;
  std::int64_t names_ = 0;
  std::map<StorageId, Table> tables_;
  std::map<StorageId, std::int64_t> rows_;
  std::map<std::string, Cleanup> cleanups_;
  std::map<StorageId, MaintenanceNeed> needs_;
  std::map<std::string, std::weak_ptr<std::shared_timed_mutex>> turns_;
  std::int64_t last_row_id_ = 0;
};

/// Returns the records that make the local database forget all that it knows of a cluster.
std::vector<Record> removals_of_inventory(Engine& local);

/// Takes the lock. Throws if `stop` is requested first.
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
