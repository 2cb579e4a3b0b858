#pragma once

#include "bind/environment.h"
#include "execution/session_state.h"

namespace firn::execution {

/// The built-in views and functions that read Firn's own state. A query can call them, but they know of every kind of
/// object, so introspection/ implements them. What they return must not outlive their arguments.
class BuiltIns {
 public:
  virtual ~BuiltIns() = default;

  /// Returns nothing if no table function has this unqualified name.
  [[nodiscard]] virtual std::optional<bind::TableFunction> table_function(const SessionState& state,
                                                                          storage::Statement& statement,
                                                                          std::string_view name) const = 0;
  /// Runs GET_DDL or a SYSTEM$ function. No argument may be NULL.
  virtual Value system_function(const SessionState& state, storage::Statement& statement, std::string_view name,
                                const Row& args) const = 0;
  /// Returns the rows of a view in a database's INFORMATION_SCHEMA. Throws if there is no view of this name.
  [[nodiscard]] virtual bind::Table information_view(const SessionState& state, storage::Statement& statement,
                                                     const bind::Names& names, ObjectId database,
                                                     const sql::Name& name) const = 0;
  /// Returns the rows of a view in SNOWFLAKE.ACCOUNT_USAGE. Throws if there is none, or the roles may not read it.
  [[nodiscard]] virtual bind::Table usage_view(const SessionState& state, storage::Statement& statement,
                                               const bind::Names& names, const sql::Name& name) const = 0;
  /// Returns the rows of the files that a query names with `@stage`.
  [[nodiscard]] virtual bind::FileRows staged_files(const SessionState& state, storage::Statement& statement,
                                                    const bind::Names& names, const sql::StageTable& table) const = 0;
};

}  // namespace firn::execution
