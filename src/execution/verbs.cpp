#include "execution/verbs.h"

#include "base/overloaded.h"

namespace firn::execution {

Verb verb_of(const sql::Statement& statement) {
  constexpr std::array kFileVerbs{Verb::Put, Verb::Get, Verb::List, Verb::Remove};
  return std::visit(
      Overloaded{[&](const sql::FileCommand& command) { return kFileVerbs.at(static_cast<std::size_t>(command.verb)); },
                 [](const AnyOf<sql::QueryPtr, sql::CallProcedure, sql::AnonymousBlock, sql::CopyFiles> auto&) {
                   return Verb::Select;
                 },
                 [](const sql::Insert&) { return Verb::Insert; },
                 [](const sql::MultiInsert&) { return Verb::MultiInsert; },
                 [](const sql::Update&) { return Verb::Update; }, [](const sql::Delete&) { return Verb::Delete; },
                 [](const sql::Merge&) { return Verb::Merge; }, [](const sql::CopyIntoTable&) { return Verb::Copy; },
                 [](const sql::Unload&) { return Verb::Unload; },
                 [](const AnyOf<sql::Use, sql::UseSecondaryRoles> auto&) { return Verb::Use; },
                 [](const AnyOf<sql::Show, sql::ShowGrants, sql::ShowAccessTokens> auto&) { return Verb::Show; },
                 [](const AnyOf<sql::Describe, sql::Explain, sql::ExplainChanges, sql::ExplainPlan> auto&) {
                   return Verb::Describe;
                 },
                 [](const AnyOf<sql::AlterSession, sql::SetVariables> auto&) { return Verb::AlterSession; },
                 [](const sql::TransactionControl&) { return Verb::Transaction; },
                 [](const AnyOf<sql::Create, sql::Drop, sql::Undrop, sql::Alter, sql::Truncate, sql::AlterAccount,
                                sql::AlterAccessToken, sql::Grant, sql::GrantRole, sql::ExecuteTask, sql::ExecuteAlert,
                                sql::ExecuteImmediate, sql::ExecuteFile> auto&) { return Verb::Ddl; }},
      statement.node);
}

bool can_run_concurrently(const SessionState& state, const sql::Statement& statement) {
  if (state.transaction || state.aborted_transaction || std::holds_alternative<sql::AnonymousBlock>(statement.node))
    return false;
  if (const auto* procedure = std::get_if<sql::CallProcedure>(&statement.node)) return procedure->is_of_system();
  if (const auto* create = std::get_if<sql::Create>(&statement.node)) {
    return state.parameters.autocommit &&
           (create->kind == sql::ObjectKind::Table || create->kind == sql::ObjectKind::DynamicTable);
  }
  if (const auto* alter = std::get_if<sql::Alter>(&statement.node)) return alter->action == sql::Alter::Action::Refresh;
  switch (verb_of(statement)) {
    case Verb::Select:
    case Verb::Show:
    case Verb::Describe:
      return true;
    case Verb::Insert:
    case Verb::MultiInsert:
    case Verb::Update:
    case Verb::Delete:
    case Verb::Merge:
    case Verb::Copy:
    case Verb::Unload:
      return state.parameters.autocommit;
    case Verb::Ddl:
    case Verb::AlterSession:
    case Verb::Use:
    case Verb::List:
    case Verb::Transaction:
    case Verb::Get:
    case Verb::Put:
    case Verb::Remove:
      break;
  }
  return false;
}

}  // namespace firn::execution
