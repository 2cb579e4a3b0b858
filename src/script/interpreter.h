// Runs Snowflake Scripting.
#pragma once

#include "execution/statement_context.h"
#include "sql/script.h"

namespace firn::script {

/// How a script or a procedure ended.
struct Returned {
  execution::Variable value;
  /// The rows of RETURN TABLE, or null.
  execution::ResultRef table;
  /// The last values of the parameters.
  std::vector<execution::Variable> parameters;
};

/// `arguments` has a value for each parameter that the script was parsed with.
Returned run_script(const execution::StatementContext& ctx, const sql::Script& script,
                    std::vector<execution::Variable> arguments);

}  // namespace firn::script
