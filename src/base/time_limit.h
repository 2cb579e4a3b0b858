#pragma once

// Runs an operation under a timeout.

#include <fmt/core.h>

#include <thread>

#include "base/error.h"
#include "base/pause.h"
#include "base/watch.h"

namespace firn {

/// Calls `action` with a watch that also cancels it after `seconds`, in which case this throws a timeout error. Zero
/// means no limit.
template <class Action>
auto with_time_limit(int seconds, const Watch& watch, const Action& action) {
  if (seconds == 0) return action(watch);
  std::stop_source stop;
  const std::stop_callback forward(watch.stop, [&] { stop.request_stop(); });
  const std::jthread timer([&](const std::stop_token& finished) {
    if (pause(std::chrono::seconds(seconds), finished)) stop.request_stop();
  });
  try {
    return action(Watch{stop.get_token(), watch.progress, watch.query_id});
  } catch (const Error& error) {
    if (error.code() != errc::kCancelled || watch.stop.stop_requested()) throw;
    throw Error(
        errc::kTimedOut,
        fmt::format("Statement reached its statement or warehouse timeout of {} second(s) and was canceled.", seconds));
  }
}

}  // namespace firn
