// What a statement would return, found without running it.
#include <algorithm>

#include "bind/dml.h"
#include "execution/environment.h"
#include "session/requests.h"

namespace firn::session {
namespace {

template <class Bind>
plan::PlanRef bind_for_table(const Run& run, const sql::Name& table, const std::string& verb, const Bind& bind_to) {
  plan::PlanRef plan;
  read(run, [&](storage::Statement& statement) {
    SessionEnvironment environment(run.state, statement);
    const bind::Names names = run.state.names(statement.catalog(), verb);
    plan = bind_to(bind::DmlContext{names, environment, dml_target(names, table, verb, true)});
  });
  return plan;
}

/// Binds DML, so that it fails here as it would when run, and names its counts.
Result describe_dml(const Run& run, const sql::Statement& statement, const std::vector<std::string>& counts) {
  bind_dml(run, statement);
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

Result with_columns(const Run& run, const sql::Statement& statement, const Dispatch& dispatch) {
  const auto& node = statement.node;
  const Verb verb = verb_of(statement);
  if (verb == Verb::Insert) return describe_dml(run, statement, {"rows inserted"});
  if (verb == Verb::Update) return describe_dml(run, statement, {"rows updated", "multi-joined rows updated"});
  if (verb == Verb::Delete) return describe_dml(run, statement, {"rows deleted"});
  if (verb == Verb::Merge) return describe_dml(run, statement, counts_of(std::get<sql::Merge>(node)));
  // A query sees that it is being described, and stops once it is bound.
  const bool harmless =
      std::holds_alternative<sql::QueryPtr>(node) || verb == Verb::Show || verb == Verb::Describe || verb == Verb::List;
  return harmless ? dispatch(statement) : status();
}

}  // namespace

plan::PlanRef bind_dml(const Run& run, const sql::Statement& statement) {
  using Target = const bind::DmlContext&;
  if (const auto* insert = std::get_if<sql::Insert>(&statement.node))
    return bind_for_table(run, insert->table, "INSERT", [&](Target at) { return bind::bind_insert(at, *insert); });
  if (const auto* update = std::get_if<sql::Update>(&statement.node))
    return bind_for_table(run, update->target.name, "UPDATE",
                          [&](Target at) { return bind::bind_update(at, *update); });
  if (const auto* removal = std::get_if<sql::Delete>(&statement.node))
    return bind_for_table(run, removal->target.name, "DELETE",
                          [&](Target at) { return bind::bind_delete(at, *removal); });
  const auto& merge = std::get<sql::Merge>(statement.node);
  return bind_for_table(run, merge.target.name, "MERGE", [&](Target at) { return bind::bind_merge(at, merge, true); });
}

Result describe_only(const Run& run, const sql::Statement& statement, const Dispatch& dispatch) {
  Result result = with_columns(run, statement, dispatch);
  result.rows.clear();
  result.pages.reset();
  return result;
}

}  // namespace firn::session
