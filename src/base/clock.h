#pragma once

#include <atomic>
#include <chrono>

namespace firn {

using Duration = std::chrono::microseconds;
using Instant = std::chrono::sys_time<Duration>;

/// An instant as the value of a TIMESTAMP_LTZ, and the way back, which drops what is finer than a microsecond.
inline __int128 timestamp_value(Instant time) { return __int128{time.time_since_epoch().count()} * 1000; }
inline Instant instant_at(__int128 timestamp) {
  return Instant(Duration(static_cast<std::int64_t>((timestamp / 1000) - (timestamp % 1000 < 0 ? 1 : 0))));
}

/// The time of day. Safe to call from any thread.
class Clock {
 public:
  virtual ~Clock() = default;
  [[nodiscard]] virtual Instant now() const = 0;
  /// Whether time stands still until someone calls `advance_to`.
  [[nodiscard]] virtual bool is_manual() const = 0;
  /// Moves the clock forward to `time`. Does nothing to one that is past it, or to the system's.
  virtual void advance_to(Instant time) = 0;
};

class SystemClock final : public Clock {
 public:
  [[nodiscard]] Instant now() const override {
    return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now());
  }
  [[nodiscard]] bool is_manual() const override { return false; }
  void advance_to(Instant /*time*/) override {}
};

class ManualClock final : public Clock {
 public:
  explicit ManualClock(Instant start) : now_(start) {}
  [[nodiscard]] Instant now() const override { return now_; }
  [[nodiscard]] bool is_manual() const override { return true; }
  void advance_to(Instant time) override {
    Instant seen = now_;
    while (seen < time && !now_.compare_exchange_weak(seen, time)) {
    }
  }

 private:
  std::atomic<Instant> now_;
};

}  // namespace firn
