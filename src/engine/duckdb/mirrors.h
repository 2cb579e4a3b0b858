// A mirror is a copy in memory of a table that refreshes look rows up in. With one, a lookup costs what it finds and
// not a scan. Mirrors are built in the background, once a refresh has missed one, and only while they fit.
#pragma once

#include <condition_variable>
#include <optional>
#include <thread>

#include "engine/duckdb/connection.h"
#include "engine/duckdb/memory_shares.h"
#include "engine/duckdb/monitor.h"
#include "engine/duckdb/tables.h"
#include "engine/memory/mirror.h"

namespace firn::engine::duck {

/// The fields and indexes that a mirror has.
struct MirrorShape {
  std::map<FieldId, Type> fields;
  std::set<memory::KeyFields> keys;

  bool operator==(const MirrorShape&) const = default;
  [[nodiscard]] std::size_t size() const { return fields.size() + keys.size(); }
  void add(const MirrorShape& more);
  /// Returns a scan of the shape's fields.
  [[nodiscard]] plan::PlanRef scan(const plan::TableState& state, std::optional<plan::Snapshot> except = {}) const;
};

struct Mirrored {
  MirrorShape shape;
  plan::Snapshot snapshot;
  memory::Mirror mirror;
};

/// The mirrors of one database. It is safe to call from any thread.
class Mirrors {
 public:
  Mirrors(Database& database, const Tables& tables, Monitor& monitor, MemoryShares shares);

  /// Returns the most bytes that all mirrors may hold together.
  [[nodiscard]] std::size_t budget() const { return budget_; }

  /// Takes the table's mirror. Returns null if there is none, or another transaction has it.
  std::unique_ptr<Mirrored> acquire(StorageId table);
  /// Hands an acquired mirror back. `copy` is null if it no longer matches a committed state.
  void release(StorageId table, std::unique_ptr<Mirrored> copy);
  /// Asks for a mirror of a committed state.
  void request_build(const plan::TableState& state, const MirrorShape& shape);
  void forget(StorageId table);

 private:
  using Time = std::chrono::steady_clock::time_point;

  struct Entry {
    /// `shape` is what the next build is to hold, and `built` is what the last one holds.
    MirrorShape shape, built;
    /// Until `refused_until`, no shape of this size is tried again.
    std::size_t refused_size = 0;
    std::unique_ptr<Mirrored> copy;
    bool in_use = false;
    std::size_t bytes = 0;
    Time used, refused_until;
  };

  void build_all(const std::stop_token& stop);
  std::unique_ptr<Mirrored> build(const plan::TableState& state, const MirrorShape& shape, const std::stop_token& stop);
  /// Frees the mirrors that have long been unused. Returns whether there is then room.
  bool make_room(StorageId table, std::size_t bytes);
  void install(StorageId table, const MirrorShape& shape, std::unique_ptr<Mirrored> copy);
  void set_bytes(Entry& entry, std::size_t bytes);
  [[nodiscard]] std::size_t share() const;
  void await_pause(const std::stop_token& stop);
  void limit_engine(std::size_t taken);

  Database& database_;
  const Tables& tables_;
  Monitor& monitor_;
  MemoryShares shares_;
  std::size_t budget_;
  std::size_t total_bytes_ = 0;
  std::size_t taken_from_engine_ = 0;
  std::mutex mutex_;
  std::condition_variable_any build_requested_;
  std::map<StorageId, Entry> entries_;
  std::map<StorageId, plan::Snapshot> build_requests_;
  Time last_request_, requested_since_;
  std::jthread builder_;
};

}  // namespace firn::engine::duck
