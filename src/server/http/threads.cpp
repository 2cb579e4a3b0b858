#include "server/http/threads.h"

#include <algorithm>
#include <chrono>
#include <system_error>
#include <utility>

namespace firn::server {

Threads::~Threads() {
  std::unique_lock lock(mutex_);
  is_closing_ = true;
  queued_.notify_all();
  ended_.wait(lock, [&] { return threads_.empty(); });
}

bool Threads::start(std::function<void()> job) {
  const std::scoped_lock lock(mutex_);
  if (unfinished_ == most_) return false;
  try {
    if (unfinished_ == threads_.size()) threads_.emplace_back([this] { serve(); });
  } catch (const std::system_error&) {
    return false;
  }
  jobs_.push_back(std::move(job));
  ++unfinished_;
  queued_.notify_one();
  return true;
}

void Threads::wait() {
  std::unique_lock lock(mutex_);
  ended_.wait(lock, [&] { return unfinished_ == 0; });
}

void Threads::serve() {
  constexpr std::chrono::seconds kLongestIdle{2};
  std::jthread earlier;
  std::unique_lock lock(mutex_);
  while (queued_.wait_for(lock, kLongestIdle, [&] { return !jobs_.empty() || is_closing_; }) && !jobs_.empty()) {
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    std::exchange(job, nullptr)();
    lock.lock();
    --unfinished_;
    ended_.notify_all();
  }
  const auto own = std::ranges::find(threads_, std::this_thread::get_id(), &std::jthread::get_id);
  earlier = std::exchange(last_, std::move(*own));
  threads_.erase(own);
  ended_.notify_all();
}

}  // namespace firn::server
