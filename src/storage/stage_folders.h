#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "base/ids.h"

namespace firn::storage {

/// Where the files of internal stages are: `stages/` in the data directory. Safe to call from any thread.
class StageFolders {
 public:
  /// Without a data directory they are in a temporary one, which goes with this object.
  explicit StageFolders(const std::filesystem::path& data_directory);
  ~StageFolders();
  StageFolders(const StageFolders&) = delete;
  StageFolders& operator=(const StageFolders&) = delete;

  [[nodiscard]] const std::filesystem::path& root() const { return root_; }
  /// Of a named stage, a table or a user.
  [[nodiscard]] std::filesystem::path of(ObjectId owner) const { return root_ / std::to_string(raw(owner)); }
  /// For files that are being written. It is emptied on opening.
  [[nodiscard]] std::filesystem::path working() const { return root_ / "working"; }

  /// Firn 0.1 named a user's folder after the user. This moves each such folder to the id that `owner_of` gives for the
  /// name. One without an owner is set aside, so that no later user of the name gets it.
  void adopt_named_folders(const std::function<std::optional<ObjectId>(const std::string&)>& owner_of) const;
  /// Removes the folders whose owners are gone for good.
  void sweep(const std::function<bool(ObjectId)>& is_known) const;

 private:
  bool temporary_;
  std::filesystem::path root_;
};

}  // namespace firn::storage
