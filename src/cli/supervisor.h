#pragma once

#include <array>
#include <chrono>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "base/watch.h"

namespace firn::cli {

/// Turns Ctrl-C and SIGTERM into cancellation, and shows progress if standard error is a terminal. At most one may
/// exist, and it watches one Activity at a time.
class Supervisor {
 public:
  Supervisor();
  ~Supervisor();
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;

  /// An operation that is watched for as long as this object lives.
  class Activity {
   public:
    Activity(Supervisor& supervisor, std::string label);
    ~Activity();
    Activity(const Activity&) = delete;
    Activity& operator=(const Activity&) = delete;
    [[nodiscard]] const Watch& watch() const { return watch_; }

   private:
    Supervisor& supervisor_;
    Watch watch_;
  };

  /// Whether a signal has asked the command to stop. Activities then start out cancelled.
  [[nodiscard]] bool interrupted() const { return stop_token().stop_requested(); }
  [[nodiscard]] std::stop_token stop_token() const;
  /// Sleeps, but returns false at once if a signal arrives.
  [[nodiscard]] bool sleep(std::chrono::microseconds time) const;
  /// Forgets a Ctrl-C, as a shell does. Returns false if the process was asked to end.
  bool resume();

 private:
  struct Progress {
    std::string label;
    std::chrono::steady_clock::time_point start;
    double share = 0;
    bool drawn = false;
  };

  void listen();
  void draw();

  std::array<int, 2> pipe_{};
  mutable std::mutex mutex_;
  std::stop_source stop_;
  bool terminated_ = false;
  std::optional<Progress> progress_;
  std::jthread listener_;
};

}  // namespace firn::cli
