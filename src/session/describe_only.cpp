#include "session/describe_only.h"

#include <algorithm>

#include "bind/dml/dml.h"
#include "execution/environment.h"
#include "execution/statements/dml.h"
#include "execution/transactions.h"
#include "execution/verbs.h"

namespace firn::session {

using namespace execution;

namespace {

template <class Bind>
plan::PlanRef bind_for_table(const StatementContext& ctx, const sql::Name& table, const std::string& verb,
                             const Bind& bind_to) {
  plan::PlanRef plan;
  read(ctx, [&](storage::Statement& statement) {
    StatementEnvironment environment(ctx.state, statement);
    const bind::Names names = ctx.state.names(statement.catalog(), verb);
    plan = bind_to(bind::DmlContext{names, environment, dml_target(names, table, verb, true)});
  });
  return plan;
}

/// Binds DML, so that it fails here as it would when run, and names its counts.
Result describe_dml(const StatementContext& ctx, const sql::Statement& statement,
                    const std::vector<std::string>& counts) {
  bind_dml(ctx, statement);
  Result result{.kind = Result::Kind::Dml};
  for (const std::string& count : counts) result.columns.push_back({"number of " + count, Type::number(19)});
  return result;
}

std::vector<std::string> counts_of(const sql::Merge& merge) {
  using Action = sql::MergeClause::Action;
  std::vector<std::string> counts;
  for (const auto& [action, name] :
       {std::pair{Action::Insert, "rows inserted"}, std::pair{Action::Update, "rows updated"},
        std::pair{Action::Delete, "rows deleted"}}) {
    if (std::ranges::count(merge.clauses, action, &sql::MergeClause::action) > 0) counts.emplace_back(name);
  }
  return counts;
}

Result with_columns(const StatementContext& ctx, const sql::Statement& statement) {
  const auto& node = statement.node;
  const Verb verb = verb_of(statement);
  if (verb == Verb::Insert) return describe_dml(ctx, statement, {"rows inserted"});
  if (verb == Verb::Update) return describe_dml(ctx, statement, {"rows updated", "multi-joined rows updated"});
  if (verb == Verb::Delete) return describe_dml(ctx, statement, {"rows deleted"});
  if (verb == Verb::Merge) return describe_dml(ctx, statement, counts_of(std::get<sql::Merge>(node)));
  // A query sees from the request that it is only being described, and stops once it is bound.
  const bool harmless =
      std::holds_alternative<sql::QueryPtr>(node) || verb == Verb::Show || verb == Verb::Describe || verb == Verb::List;
  return harmless ? ctx.state.services.executor.execute(ctx.state, statement, ctx.watch) : status();
}

}  // namespace

plan::PlanRef bind_dml(const StatementContext& ctx, const sql::Statement& statement) {
  using Target = const bind::DmlContext&;
  if (const auto* insert = std::get_if<sql::Insert>(&statement.node))
    return bind_for_table(ctx, insert->table, "INSERT", [&](Target at) {
      return insert->deleting ? bind::bind_partial_overwrite(at, *insert) : bind::bind_insert(at, *insert);
    });
  if (const auto* update = std::get_if<sql::Update>(&statement.node))
    return bind_for_table(ctx, update->target.name, "UPDATE",
                          [&](Target at) { return bind::bind_update(at, *update); });
  if (const auto* removal = std::get_if<sql::Delete>(&statement.node))
    return bind_for_table(ctx, removal->target.name, "DELETE",
                          [&](Target at) { return bind::bind_delete(at, *removal); });
  const auto& merge = std::get<sql::Merge>(statement.node);
  return bind_for_table(ctx, merge.target.name, "MERGE", [&](Target at) { return bind::bind_merge(at, merge, true); });
}

Result describe_only(const StatementContext& ctx, const sql::Statement& statement) {
  Result result = with_columns(ctx, statement);
  result.rows.clear();
  result.pages.reset();
  return result;
}

}  // namespace firn::session
