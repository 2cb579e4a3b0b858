// A driver with many bind values uploads them to a temporary stage as CSV, and names that stage in their place.
#pragma once

#include <filesystem>

#include "base/watch.h"
#include "execution/statement_context.h"
#include "files/folder.h"

namespace firn::session {

/// Runs a statement that creates the bind stage or handles its files. Returns nothing for any other statement.
std::optional<execution::Result> execute_on_bind_stage(const execution::StatementContext& ctx,
                                                       const sql::Statement& statement);

/// The files that hold one statement's bind values.
struct BindFiles {
  std::shared_ptr<const files::FileStore> folder;
  std::vector<files::FileInfo> files;
  /// Files in the bind stage serve one statement, and are then removed.
  bool are_consumed = false;

  /// Throws unless the session may read the location, and it has files.
  static BindFiles find(execution::SessionState& state, const std::string& location);
  /// Returns an array for each field of the CSV records.
  [[nodiscard]] execution::BindArrays read(const std::filesystem::path& working_folder, const Watch& watch) const;
};

}  // namespace firn::session
