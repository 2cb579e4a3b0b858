#pragma once

#include <set>

#include "bind/environment.h"
#include "execution/past.h"
#include "execution/statement_context.h"

namespace firn::execution {

/// Gives the binder what a statement can read from its session: parameters, variables, history and built-in functions.
class StatementEnvironment final : public bind::Environment {
 public:
  StatementEnvironment(const SessionState& state, storage::Statement& statement, StreamUse use = StreamUse::Read)
      : state_(state), statement_(statement), past_(state, statement, use) {}

  [[nodiscard]] std::string time_zone() const override { return state_.parameters.time_zone; }
  [[nodiscard]] const Conventions& conventions() const override { return state_.parameters.conventions; }
  [[nodiscard]] plan::ExprRef clock() const override { return plan::timestamp(statement_.now()); }
  [[nodiscard]] Value context_value(std::string_view function, Location location) const override;
  [[nodiscard]] Value query_id(std::int64_t index, Location location) const override;
  Value session_value(std::string_view function, const Row& args, Location location) override;
  [[nodiscard]] bool has_session() const override { return true; }
  [[nodiscard]] bool is_strict() const override { return state_.services.strict; }
  bind::Past& past(std::string_view /*purpose*/, Location /*location*/) override;
  [[nodiscard]] plan::ExprRef variable(const sql::Identifier& name) const override;
  [[nodiscard]] plan::ExprRef script_variable(const sql::Name& name) const override;
  [[nodiscard]] bind::TableFunction table_function(const sql::Name& name) const override;
  bind::FileRows staged_files(const bind::Names& names, const sql::StageTable& table) override;
  plan::PlanRef materialized_rows(const catalog::Relation& view, const plan::PlanRef& query) override;
  void redact(const bind::Redaction& redaction) override;
  [[nodiscard]] bind::Table information_view(ObjectId database, SessionId session,
                                             const sql::Name& name) const override;
  [[nodiscard]] bind::Table usage_view(const bind::Names& names, const sql::Name& name) const override;
  std::vector<Row> evaluate(const plan::PlanRef& plan, std::string_view purpose, Location location) override;

  /// Lets the statement use SYSTEM$WAIT, which then adds to `total`.
  void allow_waiting(Duration& total) { wait_ = &total; }

  /// Lets the statement read the stored rows of materialized views. Those that are behind are added to `behind`.
  void use_materializations(std::set<ObjectId>& behind) { behind_ = &behind; }
  /// Whether the statement uses a secure view, a secure function or a policy that its roles do not own.
  [[nodiscard]] bool is_redacted() const { return is_redacted_; }

 private:
  std::set<ObjectId>* behind_ = nullptr;
  bool is_redacted_ = false;
  Duration* wait_ = nullptr;
  const SessionState& state_;
  storage::Statement& statement_;
  StatementPast past_;
};

}  // namespace firn::execution
