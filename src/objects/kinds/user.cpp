// Users. access/ has how they log in.
#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "access/authentication.h"
#include "access/credentials.h"
#include "access/key_pairs.h"
#include "base/strings.h"
#include "base/words.h"
#include "execution/flag_words.h"
#include "execution/options.h"
#include "execution/transactions.h"
#include "objects/clone.h"
#include "objects/descriptor.h"
#include "objects/grants/authorize.h"
#include "objects/lifecycle.h"
#include "objects/listings/describe.h"
#include "objects/listings/show.h"
#include "sql/lexer.h"
#include "sql/secrets.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::User;

constexpr std::string_view kUserProperties =
    "DISPLAY_NAME FIRST_NAME MIDDLE_NAME LAST_NAME EMAIL TYPE DEFAULT_ROLE DEFAULT_WAREHOUSE DEFAULT_NAMESPACE "
    "RSA_PUBLIC_KEY RSA_PUBLIC_KEY_2";

constexpr std::string_view kLackingUserProperties =
    "DAYS_TO_EXPIRY MINS_TO_UNLOCK MINS_TO_BYPASS_MFA NETWORK_POLICY WORKLOAD_IDENTITY";

bool names_all_roles(const sql::Option& option) {
  std::string list = ascii_upper(option.value.value_or("()"));
  std::erase(list, ' ');
  if (list != "()" && list != "('ALL')") throw invalid_value(option, "('ALL') or ()");
  return list != "()";
}

/// Returns the hash of the password that the options give, or an empty string. Hashing is slow, so it precedes the
/// commit.
std::string password_hash_in(const sql::Options& options) {
  const auto option = std::ranges::find(options, "PASSWORD", &sql::Option::name);
  if (option == options.end() || !option->value) return "";
  if (!option->is_string && option->value != "NULL")
    throw compilation_error(errc::kInvalidValue, "A PASSWORD goes in single quotes.", option->location);
  if (option->value->starts_with(sql::kAccessTokenPrefix))
    throw compilation_error(errc::kInvalidValue, "A PASSWORD cannot begin as an access token does.", option->location);
  return option->is_string && !option->value->empty() ? access::hash_password(*option->value) : "";
}

/// Returns the value to store for one of kUserProperties, or nothing to remove the property.
std::optional<std::string> property_value(const sql::Option& option) {
  if (!option.value) return std::nullopt;
  const std::string upper = ascii_upper(*option.value);
  if (option.name == "TYPE") {
    if (!is_one_of(upper, "PERSON SERVICE LEGACY_SERVICE NULL"))
      throw invalid_value(option, "PERSON, SERVICE or LEGACY_SERVICE");
    return upper == "NULL" ? std::nullopt : std::optional(upper);
  }
  if (option.name.starts_with("RSA_PUBLIC_KEY")) {
    if (upper.empty() || upper == "NULL") return std::nullopt;
    if (access::fingerprint_of(*option.value)) return option.value;
    // The value is not quoted, since it may be the private key.
    throw compilation_error(
        errc::kInvalidValue,
        fmt::format("{} is not a valid public key. It takes an RSA key of at least 2048 bits, or an "
                    "elliptic-curve key, as `openssl pkey -pubout` writes it.",
                    option.name),
        option.location);
  }
  const bool is_name = is_one_of(option.name, "DEFAULT_ROLE DEFAULT_WAREHOUSE") && !option.is_string;
  return is_name ? catalog::display_name(*option.value) : *option.value;
}

void set_or_erase(std::map<std::string, std::string>& settings, const std::string& name,
                  const std::optional<std::string>& value) {
  settings.erase(name);
  if (value) settings[name] = *value;
}

void apply_user_option(User& user, const sql::Option& option) {
  if (option.name == "COMMENT") {
    user.comment = option.value.value_or("");
  } else if (option.name == "LOGIN_NAME") {
    user.login_name = option.value.value_or(user.name);
  } else if (option.name == "DISABLED") {
    user.disabled = flag_of(option, false);
  } else if (option.name == "DEFAULT_SECONDARY_ROLES") {
    user.all_secondary_roles = names_all_roles(option);
  } else if (option.name == "MUST_CHANGE_PASSWORD") {
    user.must_change_password = flag_of(option, false);
  } else if (is_one_of(option.name, kLackingUserProperties)) {
    throw sql::unsupported("the user property " + option.name, option.location);
  } else if (is_one_of(option.name, kUserProperties)) {
    set_or_erase(user.properties, option.name, property_value(option));
  } else if (option.name != "PASSWORD") {
    Parameters().apply(option);
    set_or_erase(user.parameters, option.name, option.value);
  }
}

bool sets_any(const sql::Options& options, std::string_view names) { return find_option(options, names) != nullptr; }

void apply_user_options(const StatementContext& ctx, User& user, const sql::Options& options,
                        const std::string& password_hash) {
  if (sets_any(options, "PASSWORD")) {
    user.password_hash = password_hash;
    user.password_set_by = ctx.state.context.login.id;
    if (user.id == ctx.state.context.login.user) user.must_change_password = false;
  }
  for (const sql::Option& option : options) apply_user_option(user, option);
  if (access::is_service(user) && !password_hash.empty()) {
    throw compilation_error(errc::kInvalidValue,
                            "Cannot set PASSWORD on a user with TYPE = SERVICE. Give it an RSA_PUBLIC_KEY or a "
                            "programmatic access token, or make it TYPE = LEGACY_SERVICE.");
  }
}

/// Throws unless the session may give a user this name.
void check_user_name(const StatementContext& ctx, const catalog::Catalog& catalog, const std::string& name) {
  // A session without a user's name is the local command line's, which may use any role.
  if (name.empty()) throw compilation_error(errc::kInvalidIdentifier, "An object's name cannot be empty.");
  if (name == kTaskUser) throw compilation_error(errc::kAlreadyExists, "SYSTEM is the user that tasks run as.");
  const bool takes_default = name == kDefaultUser && catalog.find<User>({}, name) == nullptr;
  if (takes_default && !ctx.state.names(catalog, "CREATE USER").access().has_role(catalog::kAccountAdmin))
    throw catalog::not_authorized("FIRN is the user of the command line, so that name takes the role ACCOUNTADMIN.");
}

void put_user(catalog::Catalog& catalog, User user) {
  for (const User* other : catalog.all<User>()) {
    if (other->id == user.id || !same_ignoring_case(other->login_name, user.login_name)) continue;
    throw compilation_error(errc::kAlreadyExists, fmt::format("Object '{}' already exists.", other->name));
  }
  catalog.put(std::move(user));
}

Result rename_user(const StatementContext& ctx, const sql::Alter& alter) {
  const std::string& name = alter.names.front().last();
  // A session knows its user by name.
  if (name == ctx.state.user_name() || name == kDefaultUser)
    throw catalog::not_authorized("Neither the session's own user nor that of the command line can be renamed.");
  edit_catalog(ctx, [&](catalog::Catalog& catalog) {
    User user = ctx.state.names(catalog, "ALTER USER").user(alter.names.front());
    user.name = bind::simple_name(alter.other);
    check_user_name(ctx, catalog, user.name);
    put_user(catalog, std::move(user));
  });
  return status();
}

Result create_user(const StatementContext& ctx, const sql::Create& create) {
  if (create.or_alter) throw sql::unsupported("CREATE OR ALTER USER");
  User user{new_object(ctx, bind::simple_name(create.name), {})};
  user.login_name = user.name;
  apply_user_options(ctx, user, create.options, password_hash_in(create.options));
  bool is_skipped = false;
  const std::string notice = access::edit_users(ctx, [&](catalog::Catalog& catalog) {
    const User* holder = catalog.find<User>({}, user.name);
    is_skipped = holder != nullptr && create.if_not_exists;
    if (is_skipped) return false;
    check_user_name(ctx, catalog, user.name);
    if (holder != nullptr && create.or_replace) catalog.erase(holder->id);
    put_user(catalog, user);
    return access::has_credential(user);
  });
  return is_skipped ? already_exists(user.name)
                    : status(fmt::format("User {} successfully created.{}", user.name, notice));
}

Result alter_user(const StatementContext& ctx, const sql::Alter& alter) {
  if (alter.action == sql::Alter::Action::Rename) return rename_user(ctx, alter);
  if (alter.action != sql::Alter::Action::Set) throw sql::unsupported("ALTER USER, other than SET, UNSET and RENAME");
  const sql::Name name = alter.names.empty() ? sql::Name{{ctx.state.user_name()}} : alter.names.front();
  const std::string password_hash = password_hash_in(alter.options);
  const std::string notice = access::edit_users(ctx, [&](catalog::Catalog& catalog) {
    User user = ctx.state.names(catalog, "ALTER USER").user(name);
    const bool changes_credential = sets_any(alter.options, "PASSWORD RSA_PUBLIC_KEY RSA_PUBLIC_KEY_2");
    if (changes_credential) access::authorize_credential_change(ctx.state, catalog, user);
    apply_user_options(ctx, user, alter.options, password_hash);
    put_user(catalog, user);
    return !password_hash.empty() || std::ranges::any_of(access::kPublicKeyProperties, [&](const char* key) {
      return sets_any(alter.options, key) && user.properties.contains(key);
    });
  });
  return status("Statement executed successfully." + notice);
}

Result drop_user(const StatementContext& ctx, const sql::Drop& drop) {
  const sql::Name& name = drop.name;
  const std::string notice = access::edit_users(ctx, [&](catalog::Catalog& catalog) {
    const User& user = ctx.state.names(catalog, "DROP USER").user(name);
    if (user.name == ctx.state.user_name()) throw catalog::not_authorized("The session's own user cannot be dropped.");
    catalog.erase(user.id);
    return false;
  });
  return status(fmt::format("{} successfully dropped.{}", name.last(), notice));
}

const catalog::Object& find_user(const bind::Names& names, const sql::Name& name) { return names.user(name); }

/// Whether the name is that of a property, and not of a session parameter.
bool is_user_property(std::string_view name) {
  return is_one_of(name, kUserProperties) || is_one_of(name, kLackingUserProperties) ||
         is_one_of(name, "COMMENT PASSWORD LOGIN_NAME DISABLED DEFAULT_SECONDARY_ROLES MUST_CHANGE_PASSWORD");
}

bool is_users_own_choice(const sql::Option& option) {
  return is_one_of(option.name, "PASSWORD DEFAULT_ROLE DEFAULT_WAREHOUSE DEFAULT_NAMESPACE DEFAULT_SECONDARY_ROLES") ||
         !is_user_property(option.name);
}

void authorize_user_change(const StatementContext& ctx, const bind::Names& names, const catalog::Object& object,
                           const sql::Alter& alter) {
  const bool is_self = object.name == ctx.state.user_name() && !ctx.state.context.login.is_restricted();
  if (is_self && alter.action == sql::Alter::Action::Set && std::ranges::all_of(alter.options, is_users_own_choice))
    return;
  require_to_alter(
      names, object, alter,
      sets_only(alter, "RSA_PUBLIC_KEY RSA_PUBLIC_KEY_2") ? access::kModifyAuthentication : catalog::kOwnership);
}

bind::Table show_users(const ShowRequest& request) {
  const auto& [ctx, names, show] = request;
  Listing rows(
      "name created_on:time login_name display_name first_name last_name email comment disabled must_change_password "
      "default_warehouse "
      "default_namespace default_role default_secondary_roles owner has_password type has_rsa_public_key has_pat");
  for (const User* user : by_name(names.catalog().all<User>())) {
    if (!names.sees(*user) && user->name != ctx.state.user_name()) continue;
    const auto has_property = [&](const char* name) { return user->properties.contains(name); };
    std::deque<std::string> columns;
    Cells cells{{"login_name", ascii_upper(user->login_name)},
                {"disabled", true_false(user->disabled)},
                {"must_change_password", true_false(user->must_change_password)},
                {"default_secondary_roles", user->all_secondary_roles ? R"(["ALL"])" : "[]"},
                {"has_password", true_false(!user->password_hash.empty())},
                {"has_rsa_public_key", true_false(std::ranges::any_of(access::kPublicKeyProperties, has_property))},
                {"has_pat", true_false(!user->tokens.empty())}};
    for (const auto& [property, value] : user->properties)
      cells.emplace_back(columns.emplace_back(ascii_lower(property)), value);
    rows.add(object_cells(*user), cells);
  }
  return rows.take();
}

bind::Table describe_user(const DescribeRequest& request) {
  const User& user = request.names.user(request.name);
  if (user.name != request.ctx.state.user_name()) request.names.access().require(user, "MONITOR");
  std::map<std::string, std::string> values = user.properties;
  values.insert({{"NAME", user.name},
                 {"COMMENT", user.comment},
                 {"LOGIN_NAME", ascii_upper(user.login_name)},
                 {"PASSWORD", user.password_hash.empty() ? "null" : "********"},
                 {"DEFAULT_SECONDARY_ROLES", user.all_secondary_roles ? R"(["ALL"])" : "[]"},
                 {"DISABLED", true_false(user.disabled)},
                 {"MUST_CHANGE_PASSWORD", true_false(user.must_change_password)}});
  for (const std::string property : access::kPublicKeyProperties) {
    const std::string& key = values.try_emplace(property, "null").first->second;
    values[property + "_FP"] = access::fingerprint_of(key).value_or("null");
  }
  Listing rows("property value default description");
  for (const auto& [property, value] : values) rows.add({{"property", property}, {"value", value}});
  return rows.take();
}

}  // namespace

constexpr Descriptor kUserDescriptor{
    .privileges = Privileges{"MONITOR,MODIFY PROGRAMMATIC AUTHENTICATION METHODS", ""},
    .runs_as_owner = false,
    .find = find_user,
    .authorize_create = takes_nothing_more,
    .create = create_user,
    .authorize_alter = authorize_user_change,
    .alter = alter_user,
    .drop = drop_user,
    .privilege_to_clone = nullptr,
    .may_copy = may_copy_with_usage,
    .clone = clone_unchanged,
    .show = show_users,
    .describe = describe_user,
    .ddl_text = nullptr,
};

}  // namespace firn::objects
