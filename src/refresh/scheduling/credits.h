#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <set>

#include "storage/store.h"

namespace firn::refresh {

/// Counts the measured time of warehouses against their resource monitors and the account's. A credit is one hour. Safe
/// to call from any thread.
class Credits {
 public:
  using Notify = std::function<void(std::string_view)>;

  /// `notify`, if set, is given a sentence when a trigger is reached.
  Credits(storage::Store& store, Notify notify);

  /// Counts a statement or a refresh that has ended.
  void charge(const std::string& warehouse, Duration time);
  /// Returns the credits that have been used in the monitor's current period.
  [[nodiscard]] double used(const catalog::ResourceMonitor& monitor) const;
  /// Returns the name of the monitor that keeps the warehouse from running, if one does.
  [[nodiscard]] std::optional<std::string> suspended_by(const catalog::Warehouse& warehouse) const;
  /// Throws if a monitor keeps the warehouse from running.
  void require(const catalog::Warehouse& warehouse) const;
  /// Stores the counts that have changed.
  void flush();

 private:
  struct Use {
    ObjectId monitor{};
    Instant period;
    Duration time{};
    /// The amounts of credits at which a trigger has been reported in this period.
    std::set<double> reported;

    FIRN_STORED_MEMBERS(monitor, period, time, reported)
  };

  /// Adds to one monitor's count, and returns a sentence for each trigger that is newly reached.
  std::vector<std::string> add(const catalog::ResourceMonitor& monitor, Duration time);

  storage::Store& store_;
  Notify notify_;
  std::mutex flush_mutex_;
  mutable std::mutex mutex_;
  std::map<ObjectId, Use> uses_;
  std::set<ObjectId> unstored_;
};

}  // namespace firn::refresh
