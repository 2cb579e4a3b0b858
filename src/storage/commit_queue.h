#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <vector>

namespace firn::storage {

/// Group commit. The thread whose request is first in the queue leads: it commits its own and those that have gathered
/// behind it, with one sync, while their threads wait.
template <class Request>
class CommitQueue {
 public:
  /// Returns whether a request can be committed together with the group's first.
  using CanJoin = std::function<bool(Request& first, Request& next)>;
  using CommitGroup = std::function<void(const std::vector<Request*>&)>;

  /// Returns once the request's group is committed. If that fails, each of its requests gets the error.
  void run(Request& request, const CanJoin& can_join, const CommitGroup& commit) {
    Waiter own{&request};
    std::unique_lock lock(mutex_);
    waiting_.push_back(&own);
    own.turn.wait(lock, [&] { return own.is_done || waiting_.front() == &own; });
    if (!own.is_done) lead(lock, can_join, commit);
    if (own.failure) std::rethrow_exception(own.failure);
  }

 private:
  struct Waiter {
    Request* request;
    std::condition_variable turn;
    bool is_done = false;
    std::exception_ptr failure;
  };

  void lead(std::unique_lock<std::mutex>& lock, const CanJoin& can_join, const CommitGroup& commit) {
    std::size_t size = 1;
    std::exception_ptr failure;
    try {
      std::vector<Request*> group{waiting_.front()->request};
      for (; size < waiting_.size() && can_join(*group.front(), *waiting_[size]->request); ++size)
        group.push_back(waiting_[size]->request);
      lock.unlock();
      commit(group);
    } catch (...) {
      failure = std::current_exception();
    }
    if (!lock) lock.lock();
    for (; size > 0; --size, waiting_.pop_front()) {
      waiting_.front()->is_done = true;
      waiting_.front()->failure = failure;
      waiting_.front()->turn.notify_one();
    }
    if (!waiting_.empty()) waiting_.front()->turn.notify_one();
  }

  std::mutex mutex_;
  std::deque<Waiter*> waiting_;
};

}  // namespace firn::storage
