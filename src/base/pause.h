#pragma once

// A sleep that can be interrupted.

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace firn {

/// Sleeps for `length`. Returns false, at once, if `stop` is requested.
inline bool pause(std::chrono::steady_clock::duration length, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, length, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace firn
