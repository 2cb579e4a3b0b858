#pragma once

#include <filesystem>
#include <optional>

#include "base/file.h"
#include "log/record_store.h"

namespace firn::log {

/// The file COMMITTED has the position of the last durable frame. It tells a log that has lost its end from one that a
/// crash ended. It is never synced, so it may lag behind the log, but not lead.
class CommitMarker {
 public:
  explicit CommitMarker(const std::filesystem::path& directory) : path_(directory / "COMMITTED") {}

  /// Returns nothing if there is no marker, which is how a user accepts the loss of the last commits.
  [[nodiscard]] std::optional<Position> read() const;
  void write(Position position);
  /// Returns the error for a file that lacks commits which the marker has seen.
  [[nodiscard]] Error lacks_commits(const std::filesystem::path& file) const;

 private:
  std::filesystem::path path_;
  std::optional<File> file_;
};

}  // namespace firn::log
