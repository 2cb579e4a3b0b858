#pragma once

#include <atomic>
#include <thread>

#include "execution/services.h"
#include "refresh/scheduling/scheduled_tasks.h"

namespace firn::ingest {

/// Refreshes the directory tables of the stages in buckets that have AUTO_REFRESH.
class BucketDirectories final : public refresh::ScheduledTasks {
 public:
  explicit BucketDirectories(const execution::Services& services) : services_(services) {}

  std::optional<Instant> start_due(const std::function<void()>& on_end) override;
  std::optional<Instant> run_due(const Watch& watch) override;
  void stop() override { thread_ = {}; }

 private:
  bool claim();

  const execution::Services& services_;
  /// This is the highest instant while a refresh runs.
  std::atomic<Instant> next_;
  std::jthread thread_;
};

}  // namespace firn::ingest
