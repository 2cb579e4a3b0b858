#pragma once

#include <filesystem>
#include <vector>

#include "storage/store.h"

namespace firn::storage {

/// A backup that has sources or sinks has this empty file, until it first runs and suspends them. They would otherwise
/// compete with those of the original.
inline constexpr const char* kBackupMarker = "BACKUP";

/// A copy of the store as of one instant, which opens as a data directory. It is kept among the store's working files
/// for as long as this lives. Writers and refreshes go on while it is made.
class Backup {
 public:
  Backup(Store& store, const Watch& watch);
  ~Backup();
  Backup(const Backup&) = delete;
  Backup& operator=(const Backup&) = delete;

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  /// Returns the backup's files, as paths relative to its folder.
  [[nodiscard]] std::vector<std::filesystem::path> files() const;

 private:
  explicit Backup(std::filesystem::path folder) : folder_(std::move(folder)) {}

  std::filesystem::path folder_;
};

}  // namespace firn::storage
