#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "base/ids.h"
#include "catalog/catalog.h"

namespace firn::storage {

/// Locates the files of internal stages, which are under `stages/` in the data directory. Safe to call from any thread.
class StageFolders {
 public:
  /// Without a data directory, the files go in a temporary folder that the destructor removes.
  explicit StageFolders(const std::filesystem::path& data_directory);
  ~StageFolders();
  StageFolders(const StageFolders&) = delete;
  StageFolders& operator=(const StageFolders&) = delete;

  [[nodiscard]] const std::filesystem::path& root() const { return root_; }
  /// Returns the folder of a named stage, or of a table's or user's stage.
  [[nodiscard]] std::filesystem::path of(ObjectId owner) const { return root_ / std::to_string(raw(owner)); }
  /// Returns the folder for files that are still being written. It is emptied when the store opens.
  [[nodiscard]] std::filesystem::path working() const { return root_ / "working"; }

  /// Firn 0.1 named a user's folder after the user. This moves each such folder to the id that `owner_of` gives for the
  /// name. One without an owner is set aside, so that no later user of the name gets it.
  void adopt_named_folders(const std::function<std::optional<ObjectId>(const std::string&)>& owner_of) const;
  /// Removes the folders whose owners are gone for good.
  void sweep(const std::function<bool(ObjectId)>& is_known) const;

  /// Keeps a copy of a file that user code imports, and returns the digest by which workers find it.
  [[nodiscard]] std::string keep_import(const std::filesystem::path& file) const;
  /// Removes the copies that no function or procedure imports. No statement may be running.
  void sweep_imports(const catalog::Catalog& catalog) const;

 private:
  bool temporary_;
  std::filesystem::path root_;
};

}  // namespace firn::storage
