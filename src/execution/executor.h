#pragma once

#include "execution/session_state.h"
#include "sql/parser.h"

namespace firn::execution {

/// Authorizes and runs any statement. It is re-entrant: a statement may call it to run another in the same session, as
/// EXECUTE IMMEDIATE does. The session's lock and timeout belong to the outermost statement alone.
class Executor {
 public:
  virtual ~Executor() = default;

  virtual Result execute(SessionState& state, const sql::Statement& statement, const Watch& watch) const = 0;
  /// Runs a statement of a script, under a query id of its own, and adds it to the query log and the session's history.
  virtual ResultRef execute_child(SessionState& state, const sql::Statement& statement, const Watch& watch) const = 0;
};

/// Returns what gives the parser the text of a variable. It must not outlive the state.
sql::VariableText variable_text(const SessionState& state);
/// Parses a statement with the session's variables and parameters. `earlier` counts the statements before it in a
/// pipe (`->>`), and `binds_before` their bind variables.
sql::Statement parse_in_session(const SessionState& state, const sql::PipeStep& step, std::size_t earlier = 0,
                                std::size_t binds_before = 0);

}  // namespace firn::execution
