// SYSTEM$PIPE_STATUS, PIPE_USAGE_HISTORY and VALIDATE_PIPE_LOAD.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "bind/environment.h"
#include "introspection/views/built_in_view.h"

namespace firn::introspection {

std::string pipe_status_json(const execution::SessionState& state, const bind::Names& names, const sql::Name& name);
/// Returns the table function with this name, if it is about pipes. It must not outlive the arguments.
std::optional<bind::TableFunction> pipe_function(const execution::SessionState& state, storage::Statement& statement,
                                                 std::string_view name);
void list_pipe_usage(const Subject& subject, execution::Listing& rows);

}  // namespace firn::introspection
