#pragma once

#include <cstdint>
#include <filesystem>

#include "base/error.h"

namespace firn::engine::duck {

/// DuckDB's files in a data directory, and the checks that they are whole. DuckDB itself takes a missing file for a new
/// database, and a log that was cut for one that a crash ended.
class DataFiles {
 public:
  /// A data file starts with DuckDB's three headers.
  static constexpr std::uintmax_t kHeaderBytes = std::uintmax_t{3} * 4096;

  /// An empty path means that there are no files. Throws if the commit marker shows that the data file is lost.
  explicit DataFiles(const std::filesystem::path& directory);

  [[nodiscard]] const std::filesystem::path& data() const { return data_; }
  [[nodiscard]] const std::filesystem::path& log() const { return log_; }
  [[nodiscard]] std::uintmax_t data_bytes() const;
  [[nodiscard]] std::uintmax_t log_bytes() const;
  /// Throws if the data file was removed while open, since what is written to it then is lost.
  void require_data() const;
  /// Takes back what a failed commit has added to the log. Returns whether that worked.
  [[nodiscard]] bool cut_log(std::uintmax_t bytes) const;

  [[nodiscard]] bool has_commit_marker() const { return std::filesystem::exists(marker_); }
  /// Returns the error for files that lack a commit on which Firn's own log relies.
  [[nodiscard]] Error lacks_commits() const;

 private:
  std::filesystem::path data_, log_, marker_;
};

}  // namespace firn::engine::duck
