#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

#include "workers/confinement.h"

namespace firn::workers {

/// A child process that exchanges lines with Firn on its descriptor 3. It ends when this object does, or Firn does.
class Process {
 public:
  struct Command {
    /// The first is the program's path.
    std::vector<std::string> arguments;
    std::vector<std::string> environment;
    std::filesystem::path folder;
    const Confinement* confinement = nullptr;
  };
  /// Thrown when the process has ended, or had to be ended. The message continues "The worker".
  struct Ended : std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  /// Throws Ended if it cannot be started.
  explicit Process(const Command& command);
  ~Process() { end(); }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  /// Sends a line, unless it is empty, and returns the next that comes back. Throws Ended, or an Error if it is
  /// cancelled; after either the process is of no more use.
  std::string exchange(std::string line, const std::stop_token& stop, std::optional<std::chrono::seconds> time_limit);
  /// Whether the process still waits for a line.
  [[nodiscard]] bool is_idle() const;

 private:
  /// Kills the process, and returns its status as `waitpid` gives it.
  int end();
  /// Says how the process ended, with the last that it wrote to its standard error.
  Ended report_end();

  Descriptor channel_, errors_;
  pid_t id_ = 0;
  /// The system kills the child when the thread that started it ends, so each child has a thread of its own.
  std::jthread parent_;
};

}  // namespace firn::workers
