// What a local folder and an S3 bucket have in common.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"

namespace firn::files {

/// The contents of a file that is on another machine. Safe to call from any thread.
class RemoteFile {
 public:
  virtual ~RemoteFile() = default;

  /// Returns the path of a local copy, which it downloads if there is none. The copy lasts as long as this object.
  virtual std::filesystem::path fetch() = 0;
  /// Removes the local copy early.
  virtual void release() = 0;
  /// Returns the last `count` bytes, or all if it has fewer, without a download of the rest.
  [[nodiscard]] virtual std::string tail(std::int64_t count) const = 0;
  /// Returns `s3://bucket/key`, and the URL of the service that has it, which is empty for Amazon's.
  [[nodiscard]] virtual std::string url() const = 0;
  [[nodiscard]] virtual std::string endpoint() const = 0;
};

struct FileInfo {
  std::string name;  ///< The name within the store, with `/` between the parts.
  /// This is empty for a remote file. Code that may meet one calls `local_path`.
  std::filesystem::path path;
  std::int64_t size = 0;
  Instant modified;
  /// This changes whenever the file does, and sometimes when it does not. For a remote file it is the ETag.
  std::string stamp;
  std::shared_ptr<RemoteFile> remote;

  [[nodiscard]] std::filesystem::path local_path() const { return remote ? remote->fetch() : path; }
  /// For a remote file this is the ETag, as in Snowflake, which is the MD5 only if the file was uploaded in one part.
  [[nodiscard]] std::string md5() const;
};

/// Files by the names that SQL gives them.
class FileStore {
 public:
  virtual ~FileStore() = default;

  /// Returns the files whose names begin with `prefix`, sorted.
  [[nodiscard]] virtual std::vector<FileInfo> list(std::string_view prefix) const = 0;
  [[nodiscard]] virtual std::optional<FileInfo> find(std::string_view name) const = 0;
  /// Moves or copies a finished file in, and replaces any of that name. Nobody sees it half written.
  virtual void adopt(const std::filesystem::path& file, std::string_view name) const = 0;
  virtual void remove(std::string_view name) const = 0;
};

}  // namespace firn::files
