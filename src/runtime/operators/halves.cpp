#include "runtime/operators/halves.h"

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <thread>
#include <utility>

namespace firn::runtime {
namespace {

/// One thread that takes an action from one caller at a time.
class Helper {
 public:
  Helper() = default;
  ~Helper() { set(State::Closing); }
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;

  /// Returns false if the thread is in use.
  bool offer(const std::function<void()>& action) {
    if (is_taken_.exchange(true)) return false;
    action_ = &action;
    set(State::Offered);
    return true;
  }

  /// Waits for the action's end. If the thread has not started it, as when all cores are busy, the caller runs it.
  std::exception_ptr finish() {
    if (State offered = State::Offered; state_.compare_exchange_strong(offered, State::Idle)) {
      run();
    } else {
      await_change(State::Running);
    }
    std::exception_ptr failure = std::exchange(failure_, nullptr);
    is_taken_ = false;
    return failure;
  }

 private:
  // NOLINTNEXTLINE(performance-enum-size): a futex has this size.
  enum class State : std::int32_t { Idle, Offered, Running, Closing };

  void set(State state) {
    state_ = state;
    state_.notify_all();
  }

  /// Actions come in quick succession, so a short spin saves most sleeps.
  void await_change(State from) const {
    constexpr int kSpins = 200;
    for (int spin = 0; spin < kSpins && state_ == from; ++spin) std::this_thread::yield();
    state_.wait(from);
  }

  void run() {
    try {
      (*action_)();
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  void serve() {
    for (await_change(State::Idle); state_ != State::Closing; await_change(State::Idle)) {
      if (State offered = State::Offered; !state_.compare_exchange_strong(offered, State::Running)) continue;
      run();
      set(State::Idle);
    }
  }

  std::atomic<bool> is_taken_{false};
  std::atomic<State> state_{State::Idle};
  const std::function<void()>* action_ = nullptr;
  std::exception_ptr failure_;
  std::jthread thread_{[this] { serve(); }};
};

}  // namespace

void run_both(const std::function<void()>& first, const std::function<void()>& second) {
  static Helper helper;
  if (!helper.offer(second)) {
    first();
    return second();
  }
  try {
    first();
  } catch (...) {
    helper.finish();
    throw;
  }
  if (const std::exception_ptr failure = helper.finish()) std::rethrow_exception(failure);
}

}  // namespace firn::runtime
