#pragma once

#include "execution/session_state.h"
#include "sql/parser.h"

namespace firn::execution {

/// Authorizes and runs any statement. It is re-entrant: a statement may call it to run another in the same session, as
/// EXECUTE IMMEDIATE does. The session's lock, query log and timeout belong to the outermost statement alone.
class Executor {
 public:
  virtual ~Executor() = default;

  virtual Result execute(SessionState& state, const sql::Statement& statement, const Watch& watch) const = 0;
};

/// Parses a statement with the session's variables and parameters. `earlier` counts the statements before it in a
/// pipe (`->>`), and `binds_before` their bind variables.
sql::Statement parse_in_session(const SessionState& state, const sql::PipeStep& step, std::size_t earlier = 0,
                                std::size_t binds_before = 0);

}  // namespace firn::execution
