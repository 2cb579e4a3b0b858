#pragma once

// Firn's types for time, and the interface of its clocks.

#include <chrono>
#include <functional>
#include <stop_token>
#include <thread>

namespace firn {

using Duration = std::chrono::microseconds;
using Instant = std::chrono::sys_time<Duration>;

/// A Clock gives the time of day and decides how waiting works. It is safe to call from any thread.
class Clock {
 public:
  /// A Simulation moves a manual clock, and runs whatever falls due on the way.
  using Simulation = std::function<void()>;

  virtual ~Clock() = default;

  [[nodiscard]] virtual Instant now() const = 0;
  /// Moves the clock forward to `time`. It does nothing to a clock that is past that time, or to the system's.
  virtual void advance_to(Instant time) = 0;
  /// Returns the time for a commit or a data timestamp, which is later than both `last` and the present.
  virtual Instant next_after(Instant last, Duration resolution) = 0;
  /// Returns once `duration` has passed. Throws if `stop` is requested first.
  virtual void wait(Duration duration, const std::stop_token& stop, const Simulation& simulate) = 0;
  /// Lets time pass without waiting for it. Throws if the clock is real.
  virtual void skip(const Simulation& simulate) = 0;
  /// Starts `timer` on a thread of its own, unless time does not pass by itself.
  [[nodiscard]] virtual std::jthread start_timer(std::function<void(const std::stop_token&)> timer) = 0;
  /// Returns how long scheduled work may wait for a lock.
  [[nodiscard]] virtual Duration longest_lock_wait() const = 0;
  /// Returns whether the time is simulated. This is for reports and records; the methods above decide behaviour.
  [[nodiscard]] virtual bool is_manual() const = 0;
};

/// This clock reports the system's time unchanged.
class SystemClock : public Clock {
 public:
  [[nodiscard]] Instant now() const override {
    return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now());
  }
  void advance_to(Instant /*time*/) override {}
  Instant next_after(Instant last, Duration resolution) override;
  void wait(Duration duration, const std::stop_token& stop, const Simulation& simulate) override;
  void skip(const Simulation& simulate) override;
  [[nodiscard]] std::jthread start_timer(std::function<void(const std::stop_token&)> timer) override;
  [[nodiscard]] Duration longest_lock_wait() const override { return std::chrono::hours(1); }
  [[nodiscard]] bool is_manual() const override { return false; }
};

}  // namespace firn
