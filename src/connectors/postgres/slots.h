// The replication slots and publications that Firn has made. A slot keeps PostgreSQL from freeing its log, so none may
// be forgotten: each is recorded before it is made, and stays on record until it has been dropped.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "base/stored_members.h"
#include "connectors/postgres/connection.h"

namespace firn::connectors::postgres {

/// Drops a slot if it exists, after ending whatever reads it.
void drop_slot(Connection& connection, const std::string& name, const std::stop_token& stop);

/// Safe to call from any thread.
class Slots {
 public:
  explicit Slots(storage::Store& store);

  /// Records the slot of the source's token, and how to log in to drop it even when the secret is gone. The slot counts
  /// as in use while the result lives, and after that while the catalog has a source with that token.
  [[nodiscard]] std::shared_ptr<const void> record(const catalog::Source& source, const Login& login);
  /// Drops the slots that are not in use, of one source or of all. Returns why one could not be dropped, or nothing.
  std::string drop_unused(std::optional<ObjectId> source, const std::stop_token& stop);
  void drop_all();
  /// Leaves the slots to the directory of which this is a copy. A source that is resumed records its slot again.
  void forget_all();

 private:
  struct Slot {
    ObjectId source{};
    catalog::Endpoint endpoint;
    std::string user, ciphertext;

    FIRN_STORED_MEMBERS(source, endpoint, user, ciphertext)
  };

  std::string drop_each(const std::map<std::string, Slot>& slots, const std::stop_token& stop);

  storage::Store& store_;
  std::mutex mutex_;
  std::map<std::string, Slot> slots_;
  std::multiset<std::string> held_;
};

}  // namespace firn::connectors::postgres
