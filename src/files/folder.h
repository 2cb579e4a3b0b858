// The folders that hold staged files, and temporary files.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"

namespace firn::files {

struct FileInfo {
  std::string name;  ///< The name within the folder, with `/` between the parts.
  std::filesystem::path path;
  std::int64_t size = 0;
  Instant modified;
  /// This changes whenever the file does, and sometimes when it does not.
  std::string stamp;
};

/// The files under one folder, by the names that SQL gives them. No name leads out of it: `..` is refused, symbolic
/// links are not followed, and no character is a wildcard. The folder need not exist.
class Folder {
 public:
  explicit Folder(std::filesystem::path root) : root_(std::move(root)) {}

  /// Returns the files whose names begin with `prefix`, sorted.
  [[nodiscard]] std::vector<FileInfo> list(std::string_view prefix) const;
  [[nodiscard]] std::optional<FileInfo> find(std::string_view name) const;
  /// Moves a finished file in, and replaces any of that name. Nobody sees it half written.
  void adopt(const std::filesystem::path& file, std::string_view name) const;
  void remove(std::string_view name) const;
  /// Makes the folder of this name, for another program to write in, and returns its absolute path.
  [[nodiscard]] std::filesystem::path open_below(std::string_view name) const;

 private:
  /// Returns the file's path, or nothing if that passes through a symbolic link.
  [[nodiscard]] std::optional<std::filesystem::path> locate(std::string_view name) const;

  std::filesystem::path root_;
};

/// Returns the name without leading or doubled slashes. Throws if it has a part `..` or a zero byte.
std::string checked_name(std::string_view name);

/// The path of a temporary file, which is removed when this object is destroyed.
class WorkingFile {
 public:
  explicit WorkingFile(const std::filesystem::path& folder);
  ~WorkingFile();
  WorkingFile(const WorkingFile&) = delete;
  WorkingFile& operator=(const WorkingFile&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Returns the MD5 of a file's contents, in hex.
std::string md5_of(const std::filesystem::path& path);
/// Returns a checksum that tells one content from another, several times faster than MD5.
std::string checksum_of(const std::filesystem::path& path);

}  // namespace firn::files
