// SHOW TRANSACTIONS and SHOW LOCKS, and the functions that cancel statements and abort transactions and sessions.
#pragma once

#include <optional>

#include "execution/listing.h"
#include "execution/session_state.h"

namespace firn::introspection {

/// Both list the user's own, unless ACCOUNTADMIN asks for the whole account.
bind::Table list_transactions(const execution::SessionState& state, const bind::Names& names, bool in_account);
bind::Table list_locks(const execution::SessionState& state, const bind::Names& names, bool in_account);

/// RUNNING_STATEMENTS() lists those that the asker could cancel.
bind::TableFunction running_statements_function(const execution::SessionState& state);

/// Returns nothing if the name is not one of these functions.
std::optional<Value> session_function(const execution::SessionState& state, storage::Statement& statement,
                                      std::string_view name, const Row& args);

}  // namespace firn::introspection
