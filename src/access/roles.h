// Roles, and the principals that a new data directory starts with.
#pragma once

#include "execution/statement_context.h"

namespace firn::access {

/// Adds the account, the system roles and the first user.
void add_system_roles(storage::Store& store, catalog::Catalog& catalog);
/// Revokes all that was granted to a role that is being dropped, and gives the objects it owns to the session's role.
void release_role(const execution::StatementContext& ctx, catalog::Catalog& catalog, const std::string& role);
/// Changes each mention of a role to its new name.
void rename_role(catalog::Catalog& catalog, const std::string& from, const std::string& to);

}  // namespace firn::access
