// Who may change credentials, and how the first credential makes the server require logins.
#pragma once

#include "execution/statement_context.h"

namespace firn::access {

/// The privilege on a user that lets a role manage that user's public keys and access tokens.
inline constexpr const char* kModifyAuthentication = "MODIFY PROGRAMMATIC AUTHENTICATION METHODS";
/// Works like edit_catalog. `edit` returns whether it gave a user a credential, after which the server requires logins.
/// Returns the sentences, if any, that the statement's status must end with.
std::string edit_users(const execution::StatementContext& ctx, const std::function<bool(catalog::Catalog&)>& edit);
/// Runs ALTER ACCOUNT SET REQUIRE_LOGIN.
execution::Result set_login_requirement(const execution::StatementContext& ctx, const sql::Options& options);
/// Throws if a change of the user's credentials would give the session more than it has, whatever its privileges.
void authorize_credential_change(const execution::SessionState& state, const catalog::Catalog& catalog,
                                 const catalog::User& user);
/// Sets the new password of a user with MUST_CHANGE_PASSWORD. Returns the updated login, or nothing if the login no
/// longer holds.
std::optional<execution::Login> replace_expired_password(storage::Store& store, execution::Login login,
                                                         std::string_view password);

}  // namespace firn::access
