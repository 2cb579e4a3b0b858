#pragma once

#include "execution/built_ins.h"
#include "introspection/health/pipeline_graph.h"
#include "introspection/logs/usage_logs.h"

namespace firn::introspection {

/// Finds the built-in view or function that a query names.
class BuiltInObjects final : public execution::BuiltIns {
 public:
  explicit BuiltInObjects(UsageLogs& logs) : logs_(logs) {}

  [[nodiscard]] std::optional<bind::TableFunction> table_function(const execution::SessionState& state,
                                                                  storage::Statement& statement,
                                                                  std::string_view name) const override;
  Value system_function(const execution::SessionState& state, storage::Statement& statement, std::string_view name,
                        const Row& args) const override;
  [[nodiscard]] bind::Table information_view(const execution::SessionState& state, storage::Statement& statement,
                                             const bind::Names& names, ObjectId database,
                                             const sql::Name& name) const override;
  [[nodiscard]] bind::Table usage_view(const execution::SessionState& state, storage::Statement& statement,
                                       const bind::Names& names, const sql::Name& name) const override;
  [[nodiscard]] bind::FileRows staged_files(const execution::SessionState& state, storage::Statement& statement,
                                            const bind::Names& names, const sql::StageTable& table) const override;

 private:
  UsageLogs& logs_;
  mutable ViewInputs view_inputs_;
};

}  // namespace firn::introspection
