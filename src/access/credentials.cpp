
#include "access/credentials.h"

#include <fmt/core.h>

#include <algorithm>

#include "access/authentication.h"
#include "execution/options.h"
#include "execution/transactions.h"

namespace firn::access {

using namespace execution;

namespace {

using catalog::User;

constexpr std::string_view kLoginRequiredNotice =
    " The server now requires a login with a password, a key or a token, and will until ALTER ACCOUNT SET "
    "REQUIRE_LOGIN = FALSE. This session carries on.";
constexpr std::string_view kNoAdministratorNotice =
    " No administrator has a credential to log in with. To give one, run ALTER USER firn SET PASSWORD = '...' as "
    "ACCOUNTADMIN, or with `firn sql --data DIRECTORY` on the server's machine, which needs no login.";

bool an_administrator_can_log_in(const catalog::Catalog& catalog, Instant now) {
  return std::ranges::any_of(catalog.all<User>(), [&](const User* user) {
    return can_log_in(*user, now) && catalog::Access(catalog, role_names(user->roles)).has_role(catalog::kAccountAdmin);
  });
}

/// Runs `edit`, which returns whether the server is then to require logins. Returns what the user should be told.
std::string edit_and_decide(const StatementContext& ctx,
                            const std::function<std::optional<bool>(catalog::Catalog&)>& edit) {
  std::string notice;
  edit_catalog(ctx, [&](catalog::Catalog& catalog) {
    const Instant now = ctx.store().now();
    const bool was_required = requires_login(catalog);
    const bool had_access = !was_required || an_administrator_can_log_in(catalog, now);
    const bool is_required = edit(catalog).value_or(was_required);
    catalog::Account account = account_of(catalog);
    // The setting is stored even if unchanged, since until now it may have followed from a credential that has just
    // gone.
    account.requires_login = is_required;
    if (!was_required) account.closed_by = ctx.state.context.login.id;
    catalog.put(std::move(account));
    notice = is_required && !was_required ? kLoginRequiredNotice : "";
    if (is_required && had_access && !an_administrator_can_log_in(catalog, now)) notice += kNoAdministratorNotice;
  });
  return notice;
}

}  // namespace

std::string edit_users(const StatementContext& ctx, const std::function<bool(catalog::Catalog&)>& edit) {
  return edit_and_decide(ctx,
                         [&](catalog::Catalog& catalog) { return edit(catalog) ? std::optional(true) : std::nullopt; });
}

Result set_login_requirement(const StatementContext& ctx, const sql::Options& options) {
  if (options.size() > 1 || !options.front().value) {
    throw compilation_error(errc::kInvalidValue, "REQUIRE_LOGIN is set by itself, to TRUE or FALSE.",
                            options.front().location);
  }
  const bool required = flag_of(options.front(), true);
  const std::string notice = edit_and_decide(ctx, [&](catalog::Catalog& /*catalog*/) { return required; });
  return status("Statement executed successfully." +
                (required ? notice
                          : " A server on loopback now accepts a login under any name that has no credential, as "
                            "ACCOUNTADMIN, until a user is next given one."));
}

void authorize_credential_change(const SessionState& state, const catalog::Catalog& catalog, const User& user) {
  const Login& login = state.context.login;
  if (user.id == login.user) {
    if (login.method != Login::Method::AccessToken) return;
    throw catalog::not_authorized(
        "A session that logged in with a programmatic access token cannot change its user's credentials.");
  }
  // Whoever sets a user's credential can act as that user, and whoever manages grants can take any role.
  if (login.user == ObjectId{} && user.name == state.user_name()) return;
  if (catalog::Access(catalog, role_names(user.roles)).manages_grants() &&
      !state.names(catalog, "ALTER USER").access().manages_grants()) {
    throw catalog::not_authorized(fmt::format(
        "User '{}' is an administrator, so a change of its credentials takes MANAGE GRANTS too.", user.name));
  }
}

std::optional<Login> replace_expired_password(storage::Store& store, Login login, std::string_view password) {
  const std::string hash = hash_password(password);
  bool replaced = false;
  storage::Transaction(store).run_and_commit({}, [&](storage::Statement& statement) {
    statement.edit_catalog([&](catalog::Catalog& catalog) {
      replaced = is_current(catalog, login, store.now());
      if (!replaced) return;
      User user = *catalog.get<User>(login.user);
      user.password_hash = hash;
      user.password_set_by = login.id;
      user.must_change_password = false;
      catalog.put(std::move(user));
    });
  });
  login.password_hash = hash;
  return replaced ? std::optional(login) : std::nullopt;
}

}  // namespace firn::access
