#include "workers/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <future>

#include "base/error.h"
#include "base/strings.h"

namespace firn::workers {
namespace {

constexpr int kChannel = 3;
constexpr std::size_t kLongestLine = std::size_t{1} << 29U;

Process::Ended not_started(int cause) {
  return Process::Ended{"could not be started: " + std::generic_category().message(cause)};
}

std::vector<char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

/// Returns a copy whose number is above those that the child's standard descriptors and its channel take.
Descriptor above_channel(const Descriptor& original) {
  Descriptor copy(fcntl(original.get(), F_DUPFD_CLOEXEC, kChannel + 1));
  if (copy.get() < 0) throw not_started(errno);
  return copy;
}

/// Starts a child that has these as its descriptors 0 to 3, and no others.
pid_t start_child(const Process::Command& command, const std::array<int, kChannel + 1>& descriptors) {
  const std::vector<char*> arguments = pointers_to(command.arguments);
  const std::vector<char*> environment = pointers_to(command.environment);
  // No handler of Firn's may run in the child while that shares Firn's memory.
  sigset_t signals;
  sigfillset(&signals);
  pthread_sigmask(SIG_SETMASK, &signals, nullptr);
  sigemptyset(&signals);
  volatile int failure = 0;
  // fork would copy the page tables of a large process, and posix_spawn cannot confine.
  // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork,bugprone-unsafe-functions)
  const pid_t child = vfork();
  if (child == 0) {
    bool is_ready = setsid() > 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && chdir(command.folder.c_str()) == 0;
    for (int number = 0; number <= kChannel; ++number) is_ready = is_ready && dup2(descriptors[number], number) >= 0;
    if (is_ready && close_range(kChannel + 1, ~0U, CLOSE_RANGE_CLOEXEC) == 0 &&
        (command.confinement == nullptr || command.confinement->enter()) &&
        pthread_sigmask(SIG_SETMASK, &signals, nullptr) == 0)
      execve(arguments[0], arguments.data(), environment.data());
    failure = errno;
    _exit(1);
  }
  // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork,bugprone-unsafe-functions)
  if (child < 0) throw not_started(errno);
  if (failure == 0) return child;
  waitpid(child, nullptr, 0);
  throw not_started(failure);
}

}  // namespace

Process::Process(const Command& command) : errors_(above_channel(Descriptor(memfd_create("errors", MFD_CLOEXEC)))) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw not_started(errno);
  channel_ = Descriptor(ends[0]);
  const Descriptor far_end = above_channel(Descriptor(ends[1]));
  const Descriptor nowhere = above_channel(Descriptor(open("/dev/null", O_RDWR | O_CLOEXEC)));
  std::packaged_task<pid_t()> start(
      [&] { return start_child(command, {nowhere.get(), nowhere.get(), errors_.get(), far_end.get()}); });
  std::future<pid_t> started = start.get_future();
  parent_ = std::jthread([start = std::move(start)](const std::stop_token& stop) mutable {
    start();
    std::promise<void> stopped;
    const std::stop_callback on_stop(stop, [&] { stopped.set_value(); });
    stopped.get_future().wait();
  });
  id_ = started.get();
}

int Process::end() {
  int status = 0;
  if (id_ == 0) return status;
  kill(id_, SIGKILL);
  while (waitpid(id_, &status, 0) < 0 && errno == EINTR) {
  }
  id_ = 0;
  return status;
}

Process::Ended Process::report_end() {
  constexpr off_t kMostQuoted = 400;
  const int status = end();
  const off_t size = lseek(errors_.get(), 0, SEEK_END);
  std::string last(kMostQuoted, '\0');
  last.resize(
      std::max<ssize_t>(0, pread(errors_.get(), last.data(), last.size(), std::max<off_t>(0, size - kMostQuoted))));
  return Ended{fmt::format("{} {}.{}{}", WIFSIGNALED(status) ? "was ended by signal" : "exited with status",
                           WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status), last.empty() ? "" : "\n",
                           trimmed(utf8::encode(utf8::decode(last))))};
}

bool Process::is_idle() const {
  pollfd channel{channel_.get(), POLLIN};
  return id_ != 0 && poll(&channel, 1, 0) == 0;
}

std::string Process::exchange(std::string line, const std::stop_token& stop,
                              std::optional<std::chrono::seconds> time_limit) {
  constexpr int kPollMilliseconds = 50;
  const auto start = std::chrono::steady_clock::now();
  if (!line.empty()) line += '\n';
  std::string_view unsent = line;
  std::string reply;
  std::array<char, std::size_t{1} << 16U> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init): recv fills it.
  while (!reply.ends_with('\n')) {
    const bool is_late = time_limit && std::chrono::steady_clock::now() - start > *time_limit;
    if (stop.stop_requested() || is_late || reply.size() > kLongestLine) {
      end();
      if (stop.stop_requested()) throw cancelled_error();
      throw Ended(is_late ? fmt::format("took more than {} seconds for one batch of rows.", time_limit->count())
                          : fmt::format("sent more than {} MiB at once.", kLongestLine >> 20U));
    }
    if (!unsent.empty()) {
      const ssize_t sent = send(channel_.get(), unsent.data(), unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
      unsent.remove_prefix(std::max<ssize_t>(sent, 0));
    }
    pollfd channel{channel_.get(), static_cast<short>(unsent.empty() ? POLLIN : POLLIN | POLLOUT)};
    if (poll(&channel, 1, kPollMilliseconds) <= 0 || channel.revents == POLLOUT) continue;
    const ssize_t received = recv(channel_.get(), buffer.data(), buffer.size(), 0);
    if (received <= 0) throw report_end();
    reply.append(buffer.data(), static_cast<std::size_t>(received));
  }
  reply.pop_back();
  return reply;
}

}  // namespace firn::workers
