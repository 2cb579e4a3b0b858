
#include "access/tokens.h"

#include <fmt/core.h>

#include <algorithm>

#include "access/authentication.h"
#include "access/credentials.h"
#include "execution/listing.h"
#include "execution/lookup.h"
#include "execution/options.h"
#include "execution/transactions.h"

namespace firn::access {

using namespace execution;

namespace {

using catalog::AccessToken;
using catalog::User;

constexpr int kMostTokens = 15;
constexpr int kMostTokenDays = 365;
/// An expired token is still listed for this long.
constexpr std::chrono::days kExpiredTokenKept{30};
constexpr std::chrono::hours kRotationGrace{24};
/// Firn has no network policies, so this option is checked and has no effect.
constexpr std::string_view kBypassOption = "MINS_TO_BYPASS_NETWORK_POLICY_REQUIREMENT";

bool is_forgotten(const AccessToken& token, Instant now) { return token.expires_at + kExpiredTokenKept < now; }

/// Returns the user whose tokens a statement is about. Throws unless the session may manage them.
const User& token_holder(const SessionState& state, const catalog::Catalog& catalog,
                         const std::optional<sql::Name>& name) {
  const bind::Names names = state.names(catalog, "ALTER USER");
  const User& user = names.user(name.value_or(sql::Name{{state.user_name()}}));
  if (user.name != state.user_name()) names.access().require(user, kModifyAuthentication);
  return user;
}

/// Makes one statement's change to a user's tokens.
class TokenEditor {
 public:
  TokenEditor(const StatementContext& ctx, const sql::AlterAccessToken& alter, const catalog::Catalog& catalog,
              User& user)
      : ctx_(ctx), alter_(alter), catalog_(catalog), user_(user) {
    std::erase_if(user.tokens, [&](const AccessToken& token) { return is_forgotten(token, now_); });
  }

  Result apply() {
    switch (alter_.action) {
      case sql::AlterAccessToken::Action::Add:
        return add();
      case sql::AlterAccessToken::Action::Rotate:
        return rotate();
      case sql::AlterAccessToken::Action::Set:
        for (const sql::Option& option : alter_.options) set(*named(), option, "DISABLED COMMENT");
        return status();
      case sql::AlterAccessToken::Action::Rename:
        return rename();
      case sql::AlterAccessToken::Action::Remove:
        user_.tokens.erase(named());
        return status(fmt::format("Programmatic access token {} successfully removed.", alter_.token.name));
    }
    throw internal_error("An action on a token is unknown.");
  }

 private:
  Result add() {
    if (alter_.if_not_exists && is_taken(alter_.token.name)) return already_exists(alter_.token.name);
    check_free(alter_.token);
    AccessToken token{.name = alter_.token.name};
    for (const sql::Option& option : alter_.options) {
      if (option.name == "ROLE_RESTRICTION") {
        token.role = granted_role(name_in(option));
      } else if (option.name == "DAYS_TO_EXPIRY") {
        token.days_to_expiry = number_of(option, 1, kMostTokenDays, token.days_to_expiry);
      } else {
        set(token, option, "ROLE_RESTRICTION DAYS_TO_EXPIRY COMMENT");
      }
    }
    if (is_service(user_) && token.role == ObjectId{})
      throw compilation_error(errc::kInvalidValue, "The token of a user with TYPE = SERVICE needs a ROLE_RESTRICTION.");
    Listing rows("token_name token_secret");
    rows.add({{"token_name", token.name}, {"token_secret", issue(token)}});
    keep(std::move(token));
    return result_of(rows.take());
  }

  Result rotate() {
    AccessToken& token = *named();
    if (!token.rotated_to.empty()) {
      throw compilation_error(errc::kInvalidValue,
                              fmt::format("Programmatic access token {} is the old secret of {}. Rotate that one.",
                                          token.name, token.rotated_to));
    }
    std::chrono::hours grace = kRotationGrace;
    for (const sql::Option& option : alter_.options) {
      constexpr std::string_view kOption = "EXPIRE_ROTATED_TOKEN_AFTER_HOURS";
      if (option.name != kOption) throw invalid_property(option, "PROGRAMMATIC ACCESS TOKEN", kOption);
      grace = std::chrono::hours(number_of(option, 0, kMostTokenDays * 24, 0));
    }
    AccessToken old = token;
    old.rotated_to = token.name;
    old.expires_at = std::min(token.expires_at, now_ + grace);
    for (auto time = std::chrono::floor<std::chrono::milliseconds>(now_).time_since_epoch(); is_taken(old.name); ++time)
      old.name = fmt::format("{}_ROTATED_{}", token.name, time.count());
    Listing rows("token_name token_secret rotated_token_name");
    rows.add({{"token_name", token.name}, {"token_secret", issue(token)}, {"rotated_token_name", old.name}});
    keep(std::move(old));
    return result_of(rows.take());
  }

  Result rename() {
    AccessToken& token = *named();
    check_free(alter_.new_name);
    for (AccessToken& other : user_.tokens) {
      if (other.rotated_to == token.name) other.rotated_to = alter_.new_name.name;
    }
    token.name = alter_.new_name.name;
    return status();
  }

  static void set(AccessToken& token, const sql::Option& option, std::string_view known) {
    if (option.name == "COMMENT") {
      token.comment = option.value.value_or("");
    } else if (option.name == "DISABLED") {
      token.disabled = flag_of(option, false);
    } else if (option.name == kBypassOption) {
      number_of(option, 0, 24 * 60, 0);
    } else {
      throw invalid_property(option, "PROGRAMMATIC ACCESS TOKEN", known);
    }
  }

  /// Gives the token a new secret and a new expiry, and returns the secret.
  std::string issue(AccessToken& token) const {
    std::string secret = new_token_secret();
    token.secret_hash = hash_token(secret);
    token.created_on = now_;
    token.created_by = ctx_.state.user_name();
    token.expires_at = now_ + std::chrono::days(token.days_to_expiry);
    return secret;
  }

  void keep(AccessToken token) {
    user_.tokens.push_back(std::move(token));
    if (std::ranges::count_if(user_.tokens, [&](const auto& each) { return now_ < each.expires_at; }) > kMostTokens) {
      throw compilation_error(
          errc::kInvalidValue,
          fmt::format("A user can have at most {} programmatic access tokens that have not expired.", kMostTokens));
    }
  }

  [[nodiscard]] ObjectId granted_role(const std::string& name) const {
    const auto* role = catalog_.find<catalog::Role>({}, name);
    if (role != nullptr && catalog::Access(catalog_, role_names(user_.roles)).has_role(name)) return role->id;
    throw catalog::not_authorized(fmt::format("Role '{}' is not granted to user '{}'.", name, user_.name));
  }

  [[nodiscard]] bool is_taken(const std::string& name) const {
    return std::ranges::count(user_.tokens, name, &AccessToken::name) > 0;
  }

  void check_free(const sql::Identifier& name) const {
    if (name.name.empty())
      throw compilation_error(errc::kInvalidIdentifier, "A token's name cannot be empty.", name.location);
    if (is_taken(name.name)) {
      throw compilation_error(errc::kAlreadyExists,
                              fmt::format("Programmatic access token {} already exists.", name.name), name.location);
    }
  }

  std::vector<AccessToken>::iterator named() {
    const auto found = std::ranges::find(user_.tokens, alter_.token.name, &AccessToken::name);
    if (found != user_.tokens.end()) return found;
    throw compilation_error(errc::kNoSuchObject,
                            fmt::format("Programmatic access token {} does not exist.", alter_.token.name),
                            alter_.token.location);
  }

  const StatementContext& ctx_;
  const sql::AlterAccessToken& alter_;
  const catalog::Catalog& catalog_;
  User& user_;
  Instant now_ = ctx_.store().now();
};

const char* token_status(const User& user, const AccessToken& token, Instant now) {
  if (token.expires_at <= now) return "EXPIRED";
  return token.disabled || user.disabled ? "DISABLED" : "ACTIVE";
}

}  // namespace

Result execute(const StatementContext& ctx, const sql::AlterAccessToken& alter) {
  commit_open(ctx.state);
  if (alter.if_user_exists && alter.user &&
      is_missing([&] { std::ignore = ctx.state.names(*ctx.store().catalog(), "ALTER USER").user(*alter.user); }))
    return status();
  Result result;
  const std::string notice = edit_users(ctx, [&](catalog::Catalog& catalog) {
    User user = token_holder(ctx.state, catalog, alter.user);
    authorize_credential_change(ctx.state, catalog, user);
    result = TokenEditor(ctx, alter, catalog, user).apply();
    catalog.put(std::move(user));
    // The statements that issue a secret give rows, and the others a status.
    return result.kind == Result::Kind::Query;
  });
  if (notice.empty()) return result;
  if (result.kind == Result::Kind::Status) return status(std::get<std::string>(result.rows.front().front()) + notice);
  result.columns.push_back({"status", Type::varchar()});
  result.rows.front().emplace_back("Statement executed successfully." + notice);
  return result;
}

Result execute(const StatementContext& ctx, const sql::ShowAccessTokens& show) {
  const catalog::CatalogRef catalog = ctx.store().catalog();
  const User& user = token_holder(ctx.state, *catalog, show.user);
  const Instant now = ctx.store().now();
  std::vector<AccessToken> tokens = user.tokens;
  std::ranges::sort(tokens, {}, &AccessToken::name);
  Listing rows(
      "name user_name role_restriction expires_at:time status comment created_on:time created_by "
      "mins_to_bypass_network_policy_requirement:number rotated_to");
  for (const AccessToken& token : tokens) {
    if (is_forgotten(token, now)) continue;
    const auto* role = catalog->get<catalog::Role>(token.role);
    const bool has_lost_role = token.role != ObjectId{} && role == nullptr;
    rows.add({{"name", token.name},
              {"user_name", user.name},
              {"role_restriction", unless_empty(role != nullptr ? role->name : "")},
              {"expires_at", token.expires_at},
              {"status", has_lost_role ? "DISABLED" : token_status(user, token, now)},
              {"comment", unless_empty(token.comment)},
              {"created_on", token.created_on},
              {"created_by", token.created_by},
              {"rotated_to", unless_empty(token.rotated_to)}});
  }
  return result_of(rows.take());
}

}  // namespace firn::access
