#pragma once

#include <functional>
#include <mutex>

#include "base/clock.h"

namespace firn {

/// The system's time, but it neither goes back nor stands still. While the system's is behind a time that it has given,
/// it runs on a little slow, until the two meet.
class ForwardClock final : public SystemClock {
 public:
  struct Reading {
    Instant wall;
    /// From a clock that nobody sets.
    Duration elapsed{};
  };

  ForwardClock();
  explicit ForwardClock(std::function<Reading()> read);

  [[nodiscard]] Instant now() const override;
  void advance_to(Instant time) override;

 private:
  std::function<Reading()> read_;
  mutable std::mutex mutex_;
  /// The last time that it took over as it was.
  mutable Reading anchor_;
};

}  // namespace firn
