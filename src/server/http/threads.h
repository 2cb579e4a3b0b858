#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace firn::server {

/// A bounded number of threads, each of which runs one job at a time. Starting a thread takes as long as a small
/// statement does, so one that is idle waits a while for the next job. Safe to call from any thread.
class Threads {
 public:
  explicit Threads(std::size_t most) : most_(most) {}
  ~Threads();
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;

  /// Returns false if there is no thread to be had. `job` must not throw.
  bool start(std::function<void()> job);
  /// Waits until every job has ended and is destroyed.
  void wait();

 private:
  void serve();

  std::size_t most_;
  std::mutex mutex_;
  std::condition_variable queued_, ended_;
  std::deque<std::function<void()>> jobs_;
  /// How many jobs are queued or running.
  std::size_t unfinished_ = 0;
  bool is_closing_ = false;
  std::vector<std::jthread> threads_;
  /// The last thread to end, which the next one joins.
  std::jthread last_;
};

}  // namespace firn::server
