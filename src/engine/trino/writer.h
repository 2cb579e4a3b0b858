#pragma once

#include "engine/trino/client.h"
#include "engine/trino/shared_state.h"

namespace firn::engine::trino {

/// Sends one piece of work's statements, and answers for what they leave on the cluster: when it is destroyed, whatever
/// it has pledged and not kept is owed.
class Writer {
 public:
  Writer(Commons& commons, const Watch& watch);
  ~Writer();
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  [[nodiscard]] const Client& client() const { return client_; }
  /// Call these before the statement that creates the table, or writes under the stamp.
  void pledge_scratch(const std::string& table) { scratch_.push_back(pledged(table, {})); }
  void pledge_table(const std::string& table) { pledges_.push_back(pledged(table, {})); }
  void pledge_rows(const std::string& table, Stamp stamp) { pledges_.push_back(pledged(table, {stamp})); }
  /// Takes back the last pledge of rows, since none were written.
  void withdraw_rows();
  std::int64_t execute(const Sql& sql);

  /// Keeps all but the scratch tables, in one commit with the entries and records.
  void commit(Entries entries, const std::vector<Record>& records);

 private:
  Debt pledged(const std::string& table, std::set<Stamp> stamps);

  Inventory& inventory_;
  Claim& claim_;
  Client client_;
  std::vector<Debt> scratch_, pledges_;
  /// Whether a statement's outcome is unknown.
  bool in_doubt_ = false;
};

}  // namespace firn::engine::trino
