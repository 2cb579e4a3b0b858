#include "base/time_limit.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace firn {
namespace {

using Stopwatch = std::chrono::steady_clock;

class Alarms {
 public:
  Alarm::Queue::iterator add(Stopwatch::time_point time, const std::stop_source& stop) {
    const std::scoped_lock lock(mutex_);
    if (time < next_check_) {
      next_check_ = time;
      earlier_.notify_one();
    }
    return queue_.emplace(time, stop);
  }

  void remove(Alarm::Queue::iterator entry) {
    const std::scoped_lock lock(mutex_);
    queue_.erase(entry);
  }

 private:
  void run(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!stop.stop_requested()) {
      const Stopwatch::time_point now = Stopwatch::now();
      const auto later = queue_.upper_bound(now);
      std::for_each(queue_.begin(), later, [](auto& due) { due.second.request_stop(); });
      const Stopwatch::time_point planned = later == queue_.end() ? now + std::chrono::hours(1) : later->first;
      next_check_ = planned;
      earlier_.wait_until(lock, stop, planned, [&] { return next_check_ != planned; });
    }
  }

  std::mutex mutex_;
  std::condition_variable_any earlier_;
  Alarm::Queue queue_;
  Stopwatch::time_point next_check_;
  std::jthread thread_{[this](const std::stop_token& stop) { run(stop); }};
};

Alarms& alarms() {
  static Alarms all;
  return all;
}

}  // namespace

Alarm::Alarm(std::chrono::seconds delay, const std::stop_source& stop)
    : entry_(alarms().add(Stopwatch::now() + delay, stop)) {}

Alarm::~Alarm() { alarms().remove(entry_); }

}  // namespace firn
