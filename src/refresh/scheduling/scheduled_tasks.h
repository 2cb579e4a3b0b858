#pragma once

#include <optional>

#include "base/clock.h"
#include "base/watch.h"

namespace firn::refresh {

/// The tasks and alerts, as the scheduler sees them. It drives them so that, under a manual clock, they run in order
/// with the refreshes.
class ScheduledTasks {
 public:
  virtual ~ScheduledTasks() = default;

  /// Starts what is due in the background, and calls `on_end` as each part ends. Returns when to ask again.
  virtual std::optional<Instant> start_due(const std::function<void()>& on_end) = 0;
  /// Runs what is due on the calling thread. Returns when to ask again.
  virtual std::optional<Instant> run_due(const Watch& watch) = 0;
  /// Cancels what runs in the background, and waits for it.
  virtual void stop() = 0;
};

}  // namespace firn::refresh
