#include "base/clock.h"

#include <algorithm>

#include "base/error.h"
#include "base/pause.h"

namespace firn {

Instant SystemClock::next_after(Instant last, Duration resolution) {
  const Instant time = std::max(now(), last);
  return time + resolution - time.time_since_epoch() % resolution;
}

void SystemClock::wait(Duration duration, const std::stop_token& stop, const Simulation& /*simulate*/) {
  if (!pause(duration, stop)) throw cancelled_error();
}

void SystemClock::skip(const Simulation& /*simulate*/) {
  throw Error(errc::kUnsupported, "SYSTEM$ADVANCE_CLOCK needs a manual clock. Start Firn with --clock.");
}

std::jthread SystemClock::start_timer(std::function<void(const std::stop_token&)> timer) {
  return std::jthread(std::move(timer));
}

}  // namespace firn
