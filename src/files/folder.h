// The folders that hold staged files, and temporary files.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "files/file_store.h"

namespace firn::files {

/// The files under one folder, by the names that SQL gives them. No name leads out of it: `..` is refused, symbolic
/// links are not followed, and no character is a wildcard. The folder need not exist.
class Folder final : public FileStore {
 public:
  explicit Folder(std::filesystem::path root) : root_(std::move(root)) {}

  [[nodiscard]] std::vector<FileInfo> list(std::string_view prefix) const override;
  [[nodiscard]] std::optional<FileInfo> find(std::string_view name) const override;
  void adopt(const std::filesystem::path& file, std::string_view name) const override;
  void remove(std::string_view name) const override;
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

/// Whether a process has the file open for writing. Linux tells this only to the file's owner, and others get false.
bool is_open_for_writing(const std::filesystem::path& path);
/// Returns the MD5 of a file's contents, in hex.
std::string md5_of(const std::filesystem::path& path);
/// Returns a checksum that tells one content from another, several times faster than MD5.
std::string checksum_of(const std::filesystem::path& path);

}  // namespace firn::files
