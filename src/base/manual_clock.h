#pragma once

#include <algorithm>
#include <atomic>

#include "base/clock.h"

namespace firn {

inline constexpr std::chrono::milliseconds kManualStep{1};

/// A clock that stands still until it is moved, so that tests and demos need not wait.
class ManualClock final : public Clock {
 public:
  explicit ManualClock(Instant start) : now_(start) {}

  [[nodiscard]] Instant now() const override { return now_; }
  void advance_to(Instant time) override {
    Instant seen = now_;
    while (seen < time && !now_.compare_exchange_weak(seen, time)) {
    }
  }
  Instant next_after(Instant last, Duration /*resolution*/) override {
    const Instant time = std::max(now(), last) + kManualStep;
    advance_to(time);
    return time;
  }
  void wait(Duration /*duration*/, const std::stop_token& /*stop*/, const Simulation& simulate) override { simulate(); }
  void skip(const Simulation& simulate) override { simulate(); }
  [[nodiscard]] std::jthread start_timer(std::function<void(const std::stop_token&)> /*timer*/) override { return {}; }
  /// The wait is short because the lock's holder may be the very session that is moving the clock.
  [[nodiscard]] Duration longest_lock_wait() const override { return std::chrono::seconds(2); }
  [[nodiscard]] bool is_manual() const override { return true; }

 private:
  std::atomic<Instant> now_;
};

}  // namespace firn
