// A driver with many bind values uploads them to a temporary stage as CSV, and names that stage in their place.
#pragma once

#include <filesystem>

#include "base/watch.h"
#include "execution/statement_context.h"
#include "files/folder.h"

namespace firn::session {

/// The stage that a driver creates for its bind values. It belongs to the session and is no object in the catalog, so
/// creating it commits no transaction, and takes neither a schema nor a privilege. Its files go with this object.
class BindStage {
 public:
  explicit BindStage(const std::filesystem::path& working_folder);
  ~BindStage();
  BindStage(const BindStage&) = delete;
  BindStage& operator=(const BindStage&) = delete;

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

 private:
  std::filesystem::path folder_;
};

/// Whether the location is in the session's bind stage.
bool is_in_bind_stage(const State& state, const sql::StageLocation& location);
/// Runs a statement that creates the bind stage or handles its files. Empty for any other statement.
std::optional<Result> execute_on_bind_stage(const Run& run, const sql::Statement& statement);

/// The files that hold one statement's bind values.
struct BindFiles {
  files::Folder folder;
  std::vector<files::FileInfo> files;
  /// Files in the bind stage serve one statement, and are then removed.
  bool are_consumed = false;

  /// Throws unless the session may read the location, and it has files.
  static BindFiles find(State& state, const std::string& location);
  /// An array for each field of the records.
  [[nodiscard]] BindArrays read(const std::filesystem::path& working_folder, const Watch& watch) const;
};

}  // namespace firn::session
