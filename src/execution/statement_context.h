#pragma once

#include "execution/result.h"
#include "execution/session_state.h"
#include "sql/statement.h"

namespace firn::execution {

/// What one statement runs with. It holds no lock and keeps no log, so a statement may make another for an inner one.
struct StatementContext {
  SessionState& state;
  const Watch& watch;
  std::string_view text;

  [[nodiscard]] storage::Store& store() const { return state.services.store; }
  [[nodiscard]] refresh::DynamicTables& dynamic_tables() const { return state.services.dynamic_tables; }
  [[nodiscard]] bool strict() const { return state.services.strict; }
};

}  // namespace firn::execution
