// Who may log in, and for how long a login holds. These are pure functions of the catalog and the time.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "catalog/catalog.h"
#include "execution/login.h"

namespace firn::access {

Error session_gone();

/// Whether a server must check logins, or else may accept any.
bool requires_login(const catalog::Catalog& catalog);
/// Whether the user has a password, a public key or an access token, usable or not.
bool has_credential(const catalog::User& user);
/// Whether the user could log in just now, and is not restricted to a role in doing so.
bool can_log_in(const catalog::User& user, Instant now);
/// A user with TYPE = SERVICE cannot log in with a password.
bool is_service(const catalog::User& user);
/// Returns null if no user has this login name.
const catalog::User* user_with_login_name(const catalog::Catalog& catalog, std::string_view login_name);

/// Whether a login still holds: its user exists under the same name and password, is enabled, and still has the key or
/// token that was used.
bool is_current(const catalog::Catalog& catalog, const execution::Login& login, Instant now);

// Each of these returns a login without its id, or nothing if the login is refused. `user` may be null.

/// This takes as long for an unknown user as for a wrong password, so that timing does not reveal who exists.
std::optional<execution::Login> log_in_by_password(const catalog::User* user, std::string_view password);
/// `jwt` must have passed `subject_of_jwt`.
std::optional<execution::Login> log_in_by_key(const catalog::User* user, const std::string& jwt);
/// An empty login name stands for the token's own user.
std::optional<execution::Login> log_in_by_token(const catalog::Catalog& catalog, std::string_view login_name,
                                                std::string_view secret, Instant now);

/// Returns an Argon2id hash, which includes its salt and cost parameters.
std::string hash_password(std::string_view password);
/// A token's secret is 256 random bits, so its hash needs no salt and may be quick.
std::string hash_token(std::string_view secret);
std::string new_token_secret();

}  // namespace firn::access
