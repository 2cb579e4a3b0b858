// CREATE, ALTER and DROP USER.

#include <fmt/core.h>

#include <algorithm>

#include "access/authentication.h"
#include "access/checks.h"
#include "access/key_pairs.h"
#include "base/strings.h"
#include "base/words.h"
#include "execution/options.h"
#include "sql/lexer.h"
#include "sql/secrets.h"

namespace firn::session {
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

/// The hash of the password that the options give, or empty for none. Hashing is slow, so it precedes the commit.
std::string password_hash_in(const sql::Options& options) {
  const auto option = std::ranges::find(options, "PASSWORD", &sql::Option::name);
  if (option == options.end() || !option->value) return "";
  if (!option->is_string && option->value != "NULL")
    throw compilation_error(errc::kInvalidValue, "A PASSWORD goes in single quotes.", option->location);
  if (option->value->starts_with(sql::kAccessTokenPrefix))
    throw compilation_error(errc::kInvalidValue, "A PASSWORD cannot begin as an access token does.", option->location);
  return option->is_string && !option->value->empty() ? hash_password(*option->value) : "";
}

/// The value to store for one of kUserProperties. Empty removes the property.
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
    if (fingerprint_of(*option.value)) return option.value;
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

bool sets_any(const sql::Options& options, std::string_view names) {
  return std::ranges::any_of(options, [&](const sql::Option& option) { return is_one_of(option.name, names); });
}

void apply_user_options(const Run& run, User& user, const sql::Options& options, const std::string& password_hash) {
  if (sets_any(options, "PASSWORD")) {
    user.password_hash = password_hash;
    user.password_set_by = run.state.context.login.id;
    if (user.id == run.state.context.login.user) user.must_change_password = false;
  }
  for (const sql::Option& option : options) apply_user_option(user, option);
  if (is_service(user) && !password_hash.empty()) {
    throw compilation_error(errc::kInvalidValue,
                            "Cannot set PASSWORD on a user with TYPE = SERVICE. Give it an RSA_PUBLIC_KEY or a "
                            "programmatic access token, or make it TYPE = LEGACY_SERVICE.");
  }
}

/// Throws unless the session may give a user this name.
void check_user_name(const Run& run, const catalog::Catalog& catalog, const std::string& name) {
  // A session without a user's name is the local command line's, which may use any role.
  if (name.empty()) throw compilation_error(errc::kInvalidIdentifier, "An object's name cannot be empty.");
  if (name == kTaskUser) throw compilation_error(errc::kAlreadyExists, "SYSTEM is the user that tasks run as.");
  const bool takes_default = name == kDefaultUser && catalog.find<User>({}, name) == nullptr;
  if (takes_default && !run.state.names(catalog, "CREATE USER").access().has_role(catalog::kAccountAdmin))
    throw catalog::not_authorized("FIRN is the user of the command line, so that name takes the role ACCOUNTADMIN.");
}

void put_user(catalog::Catalog& catalog, User user) {
  for (const User* other : catalog.all<User>()) {
    if (other->id == user.id || !same_ignoring_case(other->login_name, user.login_name)) continue;
    throw compilation_error(errc::kAlreadyExists, fmt::format("Object '{}' already exists.", other->name));
  }
  catalog.put(std::move(user));
}

Result rename_user(const Run& run, const sql::Alter& alter) {
  const std::string& name = alter.names.front().last();
  // A session knows its user by name.
  if (name == run.state.user_name() || name == kDefaultUser)
    throw catalog::not_authorized("Neither the session's own user nor that of the command line can be renamed.");
  edit_catalog(run, [&](catalog::Catalog& catalog) {
    User user = run.state.names(catalog, "ALTER USER").user(alter.names.front());
    user.name = bind::simple_name(alter.other);
    check_user_name(run, catalog, user.name);
    put_user(catalog, std::move(user));
  });
  return status();
}

}  // namespace

bool is_user_property(std::string_view name) {
  return is_one_of(name, kUserProperties) || is_one_of(name, kLackingUserProperties) ||
         is_one_of(name, "COMMENT PASSWORD LOGIN_NAME DISABLED DEFAULT_SECONDARY_ROLES MUST_CHANGE_PASSWORD");
}

Result create_user(const Run& run, const sql::Create& create) {
  if (create.or_alter) throw sql::unsupported("CREATE OR ALTER USER");
  User user{new_object(run, bind::simple_name(create.name), {})};
  user.login_name = user.name;
  apply_user_options(run, user, create.options, password_hash_in(create.options));
  bool is_skipped = false;
  const std::string notice = edit_users(run, [&](catalog::Catalog& catalog) {
    const User* holder = catalog.find<User>({}, user.name);
    is_skipped = holder != nullptr && create.if_not_exists;
    if (is_skipped) return false;
    check_user_name(run, catalog, user.name);
    if (holder != nullptr && create.or_replace) catalog.erase(holder->id);
    put_user(catalog, user);
    return has_credential(user);
  });
  return is_skipped ? already_exists(user.name)
                    : status(fmt::format("User {} successfully created.{}", user.name, notice));
}

Result alter_user(const Run& run, const sql::Alter& alter) {
  if (alter.action == sql::Alter::Action::Rename) return rename_user(run, alter);
  if (alter.action != sql::Alter::Action::Set) throw sql::unsupported("ALTER USER, other than SET, UNSET and RENAME");
  const sql::Name name = alter.names.empty() ? sql::Name{{run.state.user_name()}} : alter.names.front();
  const std::string password_hash = password_hash_in(alter.options);
  const std::string notice = edit_users(run, [&](catalog::Catalog& catalog) {
    User user = run.state.names(catalog, "ALTER USER").user(name);
    const bool changes_credential = sets_any(alter.options, "PASSWORD RSA_PUBLIC_KEY RSA_PUBLIC_KEY_2");
    if (changes_credential) authorize_credential_change(run.state, catalog, user);
    apply_user_options(run, user, alter.options, password_hash);
    put_user(catalog, user);
    return !password_hash.empty() || std::ranges::any_of(kPublicKeyProperties, [&](const char* key) {
      return sets_any(alter.options, key) && user.properties.contains(key);
    });
  });
  return status("Statement executed successfully." + notice);
}

Result drop_user(const Run& run, const sql::Name& name) {
  const std::string notice = edit_users(run, [&](catalog::Catalog& catalog) {
    const User& user = run.state.names(catalog, "DROP USER").user(name);
    if (user.name == run.state.user_name()) throw catalog::not_authorized("The session's own user cannot be dropped.");
    catalog.erase(user.id);
    return false;
  });
  return status(fmt::format("{} successfully dropped.{}", name.last(), notice));
}

ObjectId owner_of_user_stage(const State& state, const catalog::Catalog& catalog) {
  const Context& context = state.context;
  if (context.login.user != ObjectId{}) return context.login.user;
  // All tasks run as one user, so each role's tasks get a stage of their own.
  if (context.user == kTaskUser) return state.names(catalog, "LIST").role(sql::Name{{context.role}}).id;
  const auto* user = catalog.find<User>({}, kDefaultUser);
  return user != nullptr ? user->id : account_of(catalog).id;
}

void adopt_user_stages(storage::Store& store) {
  const catalog::CatalogRef catalog = store.catalog();
  store.stage_folders().adopt_named_folders([&](const std::string& name) {
    const catalog::Object* owner = catalog->find<User>({}, name);
    if (name == kTaskUser) owner = catalog->find<catalog::Role>({}, catalog::kAccountAdmin);
    if (name == kDefaultUser && owner == nullptr) owner = &account_of(*catalog);
    return owner != nullptr ? std::optional(owner->id) : std::nullopt;
  });
}

}  // namespace firn::session
