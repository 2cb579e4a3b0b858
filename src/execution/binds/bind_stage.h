#pragma once

#include <filesystem>

#include "sql/statement.h"

namespace firn::execution {

/// The stage that a driver creates for its bind values. It belongs to the session and is no object in the catalog, so
/// creating it commits no transaction, and takes neither a schema nor a privilege. Its files go with this object.
class BindStage {
 public:
  explicit BindStage(const std::filesystem::path& working_folder);
  ~BindStage();
  BindStage(const BindStage&) = delete;
  BindStage& operator=(const BindStage&) = delete;

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  /// Whether this is one of the names that drivers give the stage.
  static bool is_named(const sql::Name& name);

 private:
  std::filesystem::path folder_;
};

}  // namespace firn::execution
