#include "introspection/views/security_views.h"

#include <fmt/format.h>

#include <algorithm>

#include "access/authentication.h"
#include "access/credentials.h"
#include "access/key_pairs.h"
#include "catalog/role_keys.h"
#include "execution/flag_words.h"
#include "introspection/monitoring.h"
#include "sql/parser.h"
#include "types/json.h"

namespace firn::introspection {

using namespace execution;

namespace {

Cells principal_cells(const catalog::Object& object) {
  Cells cells = common_cells(object);
  cells.insert(cells.end(), {{"NAME", object.name},
                             {"CREATED_ON", object.created_on},
                             {"OWNER", unless_empty(catalog::role_name(object.owner))}});
  return cells;
}

Cells user_cells(const catalog::User& user) {
  const auto has_property = [&](const char* name) { return user.properties.contains(name); };
  Cells cells{{"LOGIN_NAME", ascii_upper(user.login_name)},
              {"DISABLED", json::boolean(user.disabled)},
              {"SNOWFLAKE_LOCK", json::boolean(false)},
              {"HAS_RSA_PUBLIC_KEY", Flag{std::ranges::any_of(access::kPublicKeyProperties, has_property)}},
              {"DEFAULT_SECONDARY_ROLE", unless_empty(user.all_secondary_roles ? "ALL" : "")},
              {"HAS_PAT", Flag{!user.tokens.empty()}}};
  for (const char* column : {"EXT_AUTHN_DUO", "HAS_MFA", "HAS_WORKLOAD_IDENTITY", "IS_FROM_ORGANIZATION_USER"})
    cells.emplace_back(column, Flag{false});
  for (const char* column : {"DISPLAY_NAME", "FIRST_NAME", "LAST_NAME", "EMAIL", "DEFAULT_WAREHOUSE",
                             "DEFAULT_NAMESPACE", "DEFAULT_ROLE", "TYPE"}) {
    if (has_property(column)) cells.emplace_back(column, user.properties.at(column));
  }
  if (!access::is_service(user)) {
    cells.insert(cells.end(), {{"HAS_PASSWORD", Flag{!user.password_hash.empty()}},
                               {"MUST_CHANGE_PASSWORD", Flag{user.must_change_password}}});
  }
  return cells;
}

Cells granted_cells(const catalog::Grant& grant, const char* grantee_kind, const std::string& grantee) {
  return {{"CREATED_ON", grant.created_on},
          {"MODIFIED_ON", grant.created_on},
          {"PRIVILEGE", grant.privilege},
          {"GRANTED_TO", grantee_kind},
          {"GRANTEE_NAME", catalog::role_name(grantee)},
          {"GRANT_OPTION", Flag{grant.with_option}},
          {"GRANTED_BY", catalog::role_name(grant.grantor)},
          {"GRANTED_BY_ROLE_TYPE", unless_empty(grant.grantor.empty() ? "" : catalog::role_type(grant.grantor))}};
}

/// Adds the roles that grantees of one kind have. A user's account roles are in GRANTS_TO_USERS instead.
template <class Grantee>
void add_role_grants(const catalog::Catalog& catalog, const char* grantee_kind, Listing& rows) {
  for (const auto* grantee : catalog.all<Grantee>()) {
    for (const catalog::Grant& grant : grantee->roles) {
      const catalog::DatabaseRole* local = find_database_role(catalog, grant.role);
      if (local == nullptr && (catalog::is_database_role(grant.role) || std::is_same_v<Grantee, catalog::User>))
        continue;
      rows.add(
          granted_cells(grant, grantee_kind, grantee->name),
          {{"PRIVILEGE", catalog::kUsage},
           {"GRANTED_ON", catalog::role_type(grant.role)},
           {"NAME", catalog::role_name(grant.role)},
           {"TABLE_CATALOG", local != nullptr ? name_if_any(Containers(catalog, *local).database) : std::nullopt}});
    }
  }
}

Cells login_cells(const LoginRecord& login) {
  return {{"EVENT_ID", login.id},
          {"EVENT_TIMESTAMP", login.time},
          {"EVENT_TYPE", "LOGIN"},
          {"USER_NAME", unless_empty(login.user)},
          {"CLIENT_IP", unless_empty(login.client_address)},
          {"REPORTED_CLIENT_TYPE", unless_empty(login.client_type)},
          {"REPORTED_CLIENT_VERSION", unless_empty(login.client_version)},
          {"FIRST_AUTHENTICATION_FACTOR", unless_empty(login.factor)},
          {"IS_SUCCESS", yes_no(login.error_number == 0)},
          {"ERROR_CODE", login.error_number != 0 ? std::optional(login.error_number) : std::nullopt},
          {"ERROR_MESSAGE", unless_empty(login.error)}};
}

/// A user sees their own logins, and those of the users whom they may monitor. An empty `name` stands for all.
bind::Table login_history(const SessionState& state, const LoginLog& log, std::span<const Value> args,
                          const std::string& name) {
  const catalog::CatalogRef catalog = state.services.store.catalog();
  const catalog::Access access = state.names(*catalog, "SELECT").access();
  const Instant from = instant_argument(args[0]).value_or(state.services.store.now() - kHistoryKept);
  const Instant to = instant_argument(args[1]).value_or(Instant::max());
  std::vector<LoginRecord> logins = log.records();
  std::erase_if(logins, [&](const LoginRecord& login) {
    const auto* user = catalog->get<catalog::User>(login.user_id);
    const bool shown = access.has_role(catalog::kAccountAdmin) ||
                       (user != nullptr && (user->name == state.user_name() || access.allows(*user, "MONITOR")));
    return !shown || login.time < from || login.time > to || (!name.empty() && login.user != name);
  });
  logins.resize(std::min(logins.size(), limit_argument(args[2])));
  Listing rows(fmt::format("EVENT_TIMESTAMP:time EVENT_ID:number {} AUTHENTICATING_INTEGRATION_NAME", kLoginColumns));
  for (const LoginRecord& login : logins) rows.add(login_cells(login));
  return rows.take();
}

}  // namespace

void list_users(const Subject& subject, Listing& rows) {
  std::map<ObjectId, Instant> last_logins;
  for (const LoginRecord& login : subject.logs.logins.records()) {
    if (login.error_number == 0) last_logins.try_emplace(login.user_id, login.time);
  }
  for (const auto* user : subject.in_account<catalog::User>()) {
    Cells cells = user_cells(*user);
    if (last_logins.contains(user->id)) cells.emplace_back("LAST_SUCCESS_LOGIN", last_logins.at(user->id));
    rows.add(principal_cells(*user), cells);
  }
}

void list_roles(const Subject& subject, Listing& rows) {
  for (const auto* role : subject.in_account<catalog::Role>())
    rows.add(principal_cells(*role), {{"ROLE_TYPE", "ROLE"}, {"IS_FROM_ORGANIZATION_USER_GROUP", Flag{false}}});
  for (const auto* role : subject.catalog().all<catalog::DatabaseRole>()) {
    rows.add(principal_cells(*role),
             {{"ROLE_TYPE", "DATABASE_ROLE"},
              {"ROLE_DATABASE_NAME", name_if_any(Containers(subject.catalog(), *role).database)},
              {"IS_FROM_ORGANIZATION_USER_GROUP", Flag{false}}});
  }
}

void list_grants_to_roles(const Subject& subject, Listing& rows) {
  for (const auto& [id, any] : subject.catalog().objects()) {
    const catalog::Object& object = base_of(*any);
    if (!is_listed(object)) continue;
    const Containers in(subject.catalog(), object);
    std::string kind(keyword_of(*any));
    std::ranges::replace(kind, ' ', '_');
    const Cells target{
        {"GRANTED_ON", kind},
        {"NAME", kind == "ACCOUNT" ? std::get<std::string>(bind::installation_value("CURRENT_ACCOUNT")) : object.name},
        {"TABLE_CATALOG", kind == "DATABASE" ? object.name : name_if_any(in.database)},
        {"TABLE_SCHEMA", kind == "SCHEMA" ? object.name : name_if_any(in.schema)}};
    for (const catalog::Grant& grant : grants_on(object))
      rows.add(granted_cells(grant, catalog::role_type(grant.role), grant.role), target);
  }
  add_role_grants<catalog::DatabaseRole>(subject.catalog(), "DATABASE_ROLE", rows);
  add_role_grants<catalog::Role>(subject.catalog(), "ROLE", rows);
  add_role_grants<catalog::User>(subject.catalog(), "USER", rows);
}

void list_grants_to_users(const Subject& subject, Listing& rows) {
  for (const auto* user : subject.in_account<catalog::User>()) {
    for (const catalog::Grant& grant : user->roles) {
      if (!catalog::is_database_role(grant.role))
        rows.add(granted_cells(grant, "USER", user->name), {{"ROLE", grant.role}});
    }
  }
}

void list_logins(const Subject& subject, Listing& rows) {
  for (const LoginRecord& login : subject.logs.logins.records()) rows.add(login_cells(login));
}

bind::TableFunction login_history_function(const SessionState& state, const LoginLog& log, bool by_user) {
  std::vector<bind::Parameter> parameters{{"TIME_RANGE_START", Type::timestamp_ltz()},
                                          {"TIME_RANGE_END", Type::timestamp_ltz()},
                                          {"RESULT_LIMIT", Type::number()}};
  if (by_user) parameters.insert(parameters.begin(), {"USER_NAME", Type::varchar()});
  return {std::move(parameters), [&state, &log, by_user](const Row& args) {
            if (!by_user) return login_history(state, log, args, "");
            return login_history(
                state, log, std::span(args).subspan(1),
                is_null(args[0]) ? state.user_name() : sql::parse_name(std::get<std::string>(args[0])).last());
          }};
}

}  // namespace firn::introspection
