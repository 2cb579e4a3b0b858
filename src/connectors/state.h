// What each connector has done so far. It changes too often for the catalog, so it has records of its own.
#pragma once

#include <map>
#include <mutex>

#include "base/stored_members.h"
#include "storage/statement.h"

namespace firn::connectors {

struct PartitionPosition {
  /// The offset of the next record to read.
  std::int64_t next = 0;
  /// The offset of the last record that was read, and its hash. They show when a topic has been made anew.
  std::int64_t last = -1;
  std::uint64_t hash = 0;

  bool operator==(const PartitionPosition&) const = default;

  FIRN_STORED_MEMBERS(next, last, hash)
};

/// The version of a table that a sink has written.
struct SinkPosition {
  ObjectId table{};
  Instant time;
  /// Hashes of the names and types of all the columns, and of the key's.
  std::uint64_t columns = 0, key = 0;

  /// The other system keeps the position in this form.
  [[nodiscard]] std::string text() const;
  static std::optional<SinkPosition> parse(const std::string& text);

  bool operator==(const SinkPosition&) const = default;

  FIRN_STORED_MEMBERS(table, time, columns, key)
};

struct State {
  /// A source's tables have all that was committed upstream by this time.
  Instant as_of;
  /// For PostgreSQL, the place in its log up to which the tables have every transaction.
  std::uint64_t lsn = 0;
  /// For Kafka, by the partition's number.
  std::vector<PartitionPosition> partitions;
  /// For Iceberg, the ids of the snapshot that the table equals, and of that snapshot's schema.
  std::int64_t snapshot = 0, schema = 0;
  /// A sink's own copy of its position, which may be older than the other system's.
  std::optional<SinkPosition> written;
  /// Why the connector has stopped, or nothing.
  std::string stopped_because;

  FIRN_STORED_MEMBERS(as_of, lsn, partitions, snapshot, schema, written, stopped_because)
};

/// Safe to call from any thread, but only one at a time changes the state of a connector.
class States {
 public:
  explicit States(storage::Store& store);

  [[nodiscard]] State of(ObjectId connector) const;
  /// Stores the state if the statement commits, together with its rows.
  void commit_with(storage::Statement& statement, ObjectId connector, const State& state);
  /// Makes the state durable at once.
  void save(ObjectId connector, const State& state);
  /// Leaves the state for the next commit to store.
  void save_later(ObjectId connector, const State& state);
  void forget_if(const std::function<bool(ObjectId)>& is_gone);
  /// Adds the versions from which sinks will go on.
  void add_holds(storage::Holds& holds) const;

 private:
  void remember(ObjectId connector, const State& state);

  storage::Store& store_;
  mutable std::mutex mutex_;
  std::map<ObjectId, State> states_;
};

}  // namespace firn::connectors
