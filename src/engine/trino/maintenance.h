#pragma once

#include <thread>

#include "engine/trino/client.h"
#include "engine/trino/shared_state.h"

namespace firn::engine::trino {

/// Maintenance runs in the background. It undoes what never committed, drops what is not needed, merges small files and
/// expires snapshots. No answer depends on it, so whatever fails is just tried again later.
class Maintenance {
 public:
  explicit Maintenance(SharedState& shared);
  /// Takes a few seconds at most to drop the scratch tables that are left.
  ~Maintenance();
  Maintenance(const Maintenance&) = delete;
  Maintenance& operator=(const Maintenance&) = delete;

 private:
  void run(const std::stop_token& stop);
  /// Returns the last failure, if there was one.
  std::string make_round(const Client& client);
  void clean_up(const Client& client, Cleanup cleanup);
  void tidy(const Client& client, StorageId id, const MaintenanceNeed& need);
  /// Returns whether only the current snapshot is left.
  [[nodiscard]] bool expire_snapshots(const Client& client, const std::string& table) const;

  const SharedState& shared_;
  Inventory& inventory_;
  const Address& address_;
  Claim& claim_;
  std::jthread thread_;
};

}  // namespace firn::engine::trino
