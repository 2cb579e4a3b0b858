#include "base/forward_clock.h"

namespace firn {
namespace {

ForwardClock::Reading read_system() {
  return {SystemClock().now(),
          std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now().time_since_epoch())};
}

/// Extrapolates from the anchor at 7/8 of real speed. Refresh periods are at most four fifths of a target lag, so lags
/// are still met in real time.
Instant extrapolate(const ForwardClock::Reading& anchor, Duration elapsed) {
  return anchor.wall + (elapsed - anchor.elapsed) * 7 / 8;
}

}  // namespace

ForwardClock::ForwardClock() : ForwardClock(read_system) {}

ForwardClock::ForwardClock(std::function<Reading()> read) : read_(std::move(read)), anchor_(read_()) {}

Instant ForwardClock::now() const {
  const std::scoped_lock lock(mutex_);
  const Reading reading = read_();
  if (reading.wall >= extrapolate(anchor_, reading.elapsed)) anchor_ = reading;
  return extrapolate(anchor_, reading.elapsed);
}

void ForwardClock::advance_to(Instant time) {
  const std::scoped_lock lock(mutex_);
  const Duration elapsed = read_().elapsed;
  if (time > extrapolate(anchor_, elapsed)) anchor_ = {time, elapsed};
}

}  // namespace firn
