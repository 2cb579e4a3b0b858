// Keeps a view in the lake for each dynamic table, so that other programs can read it by name.
#pragma once

#include <mutex>
#include <thread>

#include "engine/lake.h"
#include "storage/store.h"

namespace firn::session {

/// A view names one version of its table, so it shows whole refreshes only. Safe to call from any thread.
class Publisher {
 public:
  /// The engine must have a lake. `on_notice` may be empty.
  Publisher(storage::Store& store, std::function<void(std::string_view)> on_notice);
  ~Publisher();
  Publisher(const Publisher&) = delete;
  Publisher& operator=(const Publisher&) = delete;

  /// Brings the views up to date after each commit from now on.
  void start();
  /// Does so now. It reports a failure, and tries again some time later.
  void publish(const Watch& watch);
  /// Adds the versions that the views show.
  void add_holds(storage::Holds& holds) const;

 private:
  struct View {
    engine::PublicName name;
    ObjectId table{};
    /// The view shows no older version than the one committed then.
    Instant committed;
    /// A hash of what the view shows. It is zero while that is not known.
    std::uint64_t contents = 0;

    FIRN_STORED_MEMBERS(name, table, committed, contents)
  };

  void publish_table(const engine::PublicName& name, const catalog::Relation& table, const Watch& watch);
  void withdraw(const engine::PublicName& name, const Watch& watch);
  void note(const engine::PublicName& name, const std::optional<View>& view);
  [[nodiscard]] std::map<engine::PublicName, View> views() const;

  storage::Store& store_;
  engine::Lake& lake_;
  std::function<void(std::string_view)> on_notice_;
  /// This is held for a whole round.
  std::mutex publishing_;
  /// All views wait if the cluster has failed, and one waits alone if it was refused.
  std::chrono::steady_clock::time_point next_round_;
  std::map<engine::PublicName, std::chrono::steady_clock::time_point> next_attempts_;
  bool is_failing_ = false;
  mutable std::mutex mutex_;
  std::map<engine::PublicName, View> views_;
  std::jthread thread_;
};

}  // namespace firn::session
