// Runs the SQL that a script or a procedure holds as text.
#pragma once

#include "execution/statement_context.h"

namespace firn::script {

/// Runs a statement, or a pipe of them, each under a query id of its own. `start` is where the text begins.
execution::ResultRef run_child(const execution::StatementContext& ctx, const execution::Request& request,
                               std::string_view text, Location start = {});

/// Evaluates expressions in one query, with the session's current request.
std::vector<execution::Variable> query_values(const execution::StatementContext& ctx, const sql::Exprs& expressions);
/// Returns the values as the bind variables 1, 2 and so on.
execution::Bindings numbered(std::vector<execution::Variable> values);
/// Casts a value. Throws if it does not convert.
Value converted(const execution::Variable& variable, const Type& type, std::string_view time_zone);

/// Returns an error that says where a script failed. `file` is empty unless the script is in one.
Error uncaught(const Error& cause, std::string_view type, Location location, std::string_view file = {});

}  // namespace firn::script
