#pragma once

// Runs an operation under a timeout.

#include <fmt/core.h>

#include <chrono>
#include <map>

#include "base/error.h"
#include "base/watch.h"

namespace firn {

/// Requests a stop after some time, unless it is destroyed first. One thread serves all alarms, since starting one
/// takes longer than many statements do.
class Alarm {
 public:
  using Queue = std::multimap<std::chrono::steady_clock::time_point, std::stop_source>;

  Alarm(std::chrono::seconds delay, const std::stop_source& stop);
  ~Alarm();
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;

 private:
  Queue::iterator entry_;
};

/// Calls `action` with a watch that also cancels it after `seconds`, in which case this throws a timeout error. Zero
/// means no limit.
template <class Action>
auto with_time_limit(int seconds, const Watch& watch, const Action& action) {
  if (seconds == 0) return action(watch);
  std::stop_source stop;
  const std::stop_callback forward(watch.stop, [&] { stop.request_stop(); });
  const Alarm alarm(std::chrono::seconds(seconds), stop);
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
