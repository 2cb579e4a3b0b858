#pragma once

// Files whose every failure is an error that names the cause.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "base/error.h"

namespace firn {

/// An open file of the data directory. Each method throws error 300005 if the system refuses it.
class File {
 public:
  enum class Mode : std::uint8_t { Read, Write, Replace };

  /// Write and Replace create a missing file, and Replace empties one that exists.
  File(std::filesystem::path path, Mode mode);
  ~File();
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::uint64_t size() const;
  /// Returns whether the file was removed while open, so that what is written to it is lost.
  [[nodiscard]] bool is_removed() const;
  [[nodiscard]] std::string read_all() const;
  void write_at(std::uint64_t offset, std::string_view bytes) const;
  void truncate(std::uint64_t size) const;
  void sync() const;
  /// Maps the whole file for reading. With `populate`, its pages are entered at once and not at their first use.
  [[nodiscard]] std::shared_ptr<const char> map(bool populate) const;

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  int descriptor_;
};

/// Makes the creation, renaming and removal of the folder's files durable.
void sync_folder(const std::filesystem::path& folder);
/// Returns the error for a call on the data directory that the system refused.
Error disk_error(std::error_code cause);
/// Returns the error for a file that lacks what Firn wrote to it. `how` continues the sentence after its name.
Error damaged_file(const std::filesystem::path& file, std::string_view how);

}  // namespace firn
