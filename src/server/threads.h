#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace firn::server {

/// A bounded number of threads, each of which runs one job. Safe to call from any thread.
class Threads {
 public:
  explicit Threads(std::size_t most) : most_(most) {}
  ~Threads() { wait(); }
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;

  /// Returns false if there is no thread to be had. `job` must not throw.
  bool start(std::function<void()> job);
  /// Waits until every job has ended and is destroyed.
  void wait();

 private:
  std::size_t most_;
  std::mutex mutex_;
  std::condition_variable ended_;
  std::vector<std::jthread> running_;
  /// The last thread to end, which the next one joins.
  std::jthread last_;
};

}  // namespace firn::server
