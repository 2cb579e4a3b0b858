#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>

#include "base/error.h"

namespace firn::engine::duck {

/// DuckDB's files in a data directory, and a commit marker that tells whether they are whole. DuckDB itself takes a
/// missing file for a new database, and a log that was cut for one that a crash ended.
class DataFiles {
 public:
  /// A data file starts with DuckDB's three headers.
  static constexpr std::uintmax_t kHeaderBytes = std::uintmax_t{3} * 4096;

  /// An empty path means that there are no files. Throws if the commit marker shows that the data file is lost.
  explicit DataFiles(const std::filesystem::path& directory);

  [[nodiscard]] const std::filesystem::path& data() const { return data_; }
  [[nodiscard]] const std::filesystem::path& log() const { return log_; }
  [[nodiscard]] std::uintmax_t log_bytes() const;
  /// Throws if the data file was removed while open, since what is written to it then is lost.
  void require_data() const;
  /// Takes back what a failed commit has added to the log. Returns whether that worked.
  [[nodiscard]] bool cut_log(std::uintmax_t bytes) const;

  [[nodiscard]] bool has_commit_marker() const { return std::filesystem::exists(marker_); }
  /// Throws if the commit marker knows of a later record than the last that the files have.
  void check_commit_marker(std::int64_t last_record) const;
  /// Call once the record is durable. The commit marker is never synced, so it may lag behind the files, but not lead.
  void write_commit_marker(std::int64_t last_record);

  [[nodiscard]] static Error damaged(const std::filesystem::path& file, std::string_view how);

 private:
  std::filesystem::path data_, log_, marker_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> open_marker_{nullptr, std::fclose};
};

}  // namespace firn::engine::duck
