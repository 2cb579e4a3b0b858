#include <array>

#include "base/overloaded.h"
#include "session/requests.h"

namespace firn::session {

Verb verb_of(const sql::Statement& statement) {
  constexpr std::array kFileVerbs{Verb::Put, Verb::Get, Verb::List, Verb::Remove};
  return std::visit(
      Overloaded{[](const sql::QueryPtr&) { return Verb::Select; },
                 [](const sql::CallProcedure&) { return Verb::Select; },
                 [](const sql::Insert&) { return Verb::Insert; },
                 [](const sql::MultiInsert&) { return Verb::MultiInsert; },
                 [](const sql::Update&) { return Verb::Update; },
                 [](const sql::Delete&) { return Verb::Delete; },
                 [](const sql::Merge&) { return Verb::Merge; },
                 [](const sql::CopyIntoTable&) { return Verb::Copy; },
                 [](const sql::Unload&) { return Verb::Unload; },
                 [](const sql::Use&) { return Verb::Use; },
                 [](const sql::Show&) { return Verb::Show; },
                 [](const sql::ShowGrants&) { return Verb::Show; },
                 [](const sql::ShowAccessTokens&) { return Verb::Show; },
                 [](const sql::UseSecondaryRoles&) { return Verb::Use; },
                 [](const sql::Describe&) { return Verb::Describe; },
                 [](const sql::Explain&) { return Verb::Describe; },
                 [](const sql::SetVariables&) { return Verb::AlterSession; },
                 [](const sql::TransactionControl&) { return Verb::Transaction; },
                 [&](const sql::FileCommand& command) { return kFileVerbs.at(static_cast<std::size_t>(command.verb)); },
                 [](const sql::Alter& alter) {
                   return alter.kind == sql::ObjectKind::Session ? Verb::AlterSession : Verb::Ddl;
                 },
                 [](const auto&) { return Verb::Ddl; }},
      statement.node);
}

bool stands_alone(const State& state, const sql::Statement& statement) {
  if (state.transaction) return false;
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
    default:
      return false;
  }
}

}  // namespace firn::session
