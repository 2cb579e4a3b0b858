#pragma once

#include <functional>
#include <mutex>

#include "base/clock.h"

namespace firn {

/// This clock follows the system's time, but neither goes back nor stands still. If the system's time falls behind a
/// time already returned, this clock runs a little slow until the two meet.
class ForwardClock final : public SystemClock {
 public:
  struct Reading {
    Instant wall;
    /// The reading of a monotonic clock, which nobody can set.
    Duration elapsed{};
  };

  ForwardClock();
  explicit ForwardClock(std::function<Reading()> read);

  [[nodiscard]] Instant now() const override;
  void advance_to(Instant time) override;

 private:
  std::function<Reading()> read_;
  mutable std::mutex mutex_;
  /// The last reading whose wall time was accepted. The present is extrapolated from it.
  mutable Reading anchor_;
};

}  // namespace firn
