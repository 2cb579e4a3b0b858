#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>

namespace firn::storage {

/// The version of everything in a data directory: its tables' layout and its records.
inline constexpr int kFormatVersion = 2;

/// This file marks a folder as a data directory, and holds the format version.
inline constexpr const char* kFormatFile = "FORMAT";
std::string format_line(int version);

/// A Directory holds the exclusive lock on a data directory, until it is destroyed or the process ends.
class Directory {
 public:
  /// Creates the directory if it is missing or empty; an empty path claims nothing.
  /// Throws, changing nothing, if it is in use, is not Firn's, has a newer format, or has lost its data.
  /// Otherwise it makes the directory private.
  explicit Directory(const std::filesystem::path& path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] int version() const { return version_; }
  /// Writes the format version durably, so that an older Firn refuses to open the directory.
  void set_version(int version);
  /// Records that the first commit is durable. From then on, a directory without data has lost it, and is not new.
  void mark_filled();
  /// Throws if the directory has ever had a commit. A store that finds no commit calls this to detect lost data.
  void require_unfilled() const;

 private:
  struct Close {
    void operator()(std::FILE* file) const;
  };
  std::filesystem::path path_;
  int version_ = kFormatVersion;
  bool is_filled_ = false;
  std::unique_ptr<std::FILE, Close> marker_;
};

}  // namespace firn::storage
