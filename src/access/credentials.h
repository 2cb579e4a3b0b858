// What goes with any change of credentials: who may make it, and how it closes the server.
#pragma once

#include "execution/statement_context.h"

namespace firn::access {

/// The privilege on a user that lets a role manage that user's public keys and access tokens.
inline constexpr const char* kModifyAuthentication = "MODIFY PROGRAMMATIC AUTHENTICATION METHODS";
/// As edit_catalog. `edit` returns whether it gave a user a credential, which closes the server. Returns the sentences,
/// if any, that the statement's status must end with.
std::string edit_users(const execution::StatementContext& ctx, const std::function<bool(catalog::Catalog&)>& edit);
/// ALTER ACCOUNT SET REQUIRE_LOGIN.
execution::Result set_login_requirement(const execution::StatementContext& ctx, const sql::Options& options);
/// Throws if a change of the user's credentials would give the session more than it has, whatever its privileges.
void authorize_credential_change(const execution::SessionState& state, const catalog::Catalog& catalog,
                                 const catalog::User& user);
/// For a user with MUST_CHANGE_PASSWORD. Returns the login as it then stands, or nothing if it has been overtaken.
std::optional<execution::Login> replace_expired_password(storage::Store& store, execution::Login login,
                                                         std::string_view password);

}  // namespace firn::access
