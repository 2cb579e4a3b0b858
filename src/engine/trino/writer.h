#pragma once

#include "engine/trino/client.h"
#include "engine/trino/shared_state.h"

namespace firn::engine::trino {

/// A writer sends one transaction's statements, and stores a cleanup for whatever they may leave on the cluster. When
/// it is destroyed, the cleanups that no commit has cancelled become due.
class Writer {
 public:
  Writer(SharedState& shared, const Watch& watch);
  ~Writer();
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  [[nodiscard]] const Client& client() const { return client_; }
  void set_join_order(JoinOrder order) { client_.set_join_order(order); }
  /// Call these before the statement that creates the table, or writes under the stamp.
  void register_scratch(const std::string& table) { scratch_.push_back(stored_cleanup(table, {})); }
  void register_table(const std::string& table) { uncommitted_.push_back(stored_cleanup(table, {})); }
  void register_rows(const std::string& table, Stamp stamp) { uncommitted_.push_back(stored_cleanup(table, {stamp})); }
  /// Cancels the last register_rows, since no rows were written.
  void unregister_rows();
  std::int64_t execute(const Sql& sql);

  /// Commits the entries and the records together, and cancels all cleanups but those of scratch tables.
  void commit(InventoryChange entries, const std::vector<Record>& records);

 private:
  Cleanup stored_cleanup(const std::string& table, std::set<Stamp> stamps);

  Inventory& inventory_;
  Claim& claim_;
  Client client_;
  std::vector<Cleanup> scratch_, uncommitted_;
  /// Whether a statement's outcome is unknown.
  bool in_doubt_ = false;
};

}  // namespace firn::engine::trino
