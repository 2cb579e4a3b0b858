#pragma once

#include <optional>

#include "cli/options.h"
#include "cli/supervisor.h"

namespace firn::cli {

/// This process's streams, signals and disk. A path is relative to the working directory, and `~` is the home
/// directory. At most one may exist.
class OwnConsole final : public Console {
 public:
  void print(std::string_view text) override;
  void note(std::string_view text) override;
  Watch step(const std::string& label) override;
  /// Ends the step, and takes its progress off the screen.
  void rest() { activity_.reset(); }
  [[nodiscard]] Supervisor& supervisor() { return supervisor_; }

  std::vector<std::string> find(const std::string& pattern) override;
  std::int64_t size(const std::string& path) override;
  std::unique_ptr<std::istream> open(const std::string& path) override;
  void save(const std::string& folder, const std::string& name, std::istream& content) override;

 private:
  Supervisor supervisor_;
  std::optional<Supervisor::Activity> activity_;
};

}  // namespace firn::cli
