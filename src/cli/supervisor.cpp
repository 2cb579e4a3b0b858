#include "cli/supervisor.h"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <system_error>

#include "base/pause.h"

namespace firn::cli {
namespace {

constexpr int kRedrawMilliseconds = 100;
constexpr std::chrono::milliseconds kQuietTime{700};
constexpr std::string_view kClearLine = "\r\x1b[K";

// A signal handler may do next to nothing, so it passes the signal down a pipe to a thread.
std::atomic<int> signal_pipe{-1};

void pass_on(int signal) {
  const int saved = errno;
  const auto byte = static_cast<char>(signal);
  [[maybe_unused]] const ssize_t written = write(signal_pipe, &byte, 1);
  errno = saved;
}

/// Installs a handler without SA_RESTART, so that a signal also ends a wait for input.
void handle_signals(void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

}  // namespace

Supervisor::Supervisor() {
  if (pipe(pipe_.data()) != 0) throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  signal_pipe = pipe_[1];
  handle_signals(pass_on);
  listener_ = std::jthread([this] { listen(); });
}

Supervisor::~Supervisor() {
  handle_signals(SIG_DFL);
  close(pipe_[1]);
  listener_.join();
  close(pipe_[0]);
}

std::stop_token Supervisor::stop_token() const {
  const std::scoped_lock lock(mutex_);
  return stop_.get_token();
}

bool Supervisor::sleep(std::chrono::microseconds time) const {
  pause(time, stop_token());
  return !interrupted();
}

bool Supervisor::resume() {
  const std::scoped_lock lock(mutex_);
  if (!terminated_) stop_ = {};
  return !terminated_;
}

void Supervisor::listen() {
  const bool shows_progress = isatty(STDERR_FILENO) != 0;
  for (;;) {
    pollfd waiting{.fd = pipe_[0], .events = POLLIN};
    if (poll(&waiting, 1, shows_progress ? kRedrawMilliseconds : -1) <= 0) {
      if (shows_progress) draw();
      continue;
    }
    char signal = 0;
    if (read(pipe_[0], &signal, 1) == 0) return;
    std::unique_lock lock(mutex_);
    terminated_ = terminated_ || signal == SIGTERM;
    const std::stop_source stop = stop_;
    lock.unlock();  // A stop callback may be reporting progress, which takes the lock.
    stop.request_stop();
  }
}

void Supervisor::draw() {
  constexpr std::size_t kWidth = 30;
  const std::scoped_lock lock(mutex_);
  if (!progress_) return;
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - progress_->start;
  if (elapsed < kQuietTime) return;
  const double share = std::clamp(progress_->share, 0.0, 1.0);
  const std::string done(static_cast<std::size_t>(share * kWidth), '#');
  const std::string bar = share > 0 ? fmt::format(" [{:<{}}] {:3.0f}%", done, kWidth, share * 100) : "";
  std::ignore =
      std::fputs(fmt::format("{}{}{} {:.1f} s", kClearLine, progress_->label, bar, elapsed.count()).c_str(), stderr);
  progress_->drawn = true;
}

Supervisor::Activity::Activity(Supervisor& supervisor, std::string label) : supervisor_(supervisor) {
  const std::scoped_lock lock(supervisor.mutex_);
  supervisor.progress_ = Progress{std::move(label), std::chrono::steady_clock::now()};
  watch_.stop = supervisor.stop_.get_token();
  if (isatty(STDERR_FILENO) == 0) return;
  watch_.progress = [&supervisor](double share) {
    const std::scoped_lock held(supervisor.mutex_);
    if (supervisor.progress_) supervisor.progress_->share = share;
  };
}

Supervisor::Activity::~Activity() {
  const std::scoped_lock lock(supervisor_.mutex_);
  if (supervisor_.progress_ && supervisor_.progress_->drawn)
    std::ignore = std::fwrite(kClearLine.data(), 1, kClearLine.size(), stderr);
  supervisor_.progress_.reset();
}

}  // namespace firn::cli
