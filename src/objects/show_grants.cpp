// SHOW GRANTS, SHOW ROLES, SHOW USERS and DESCRIBE USER.

#include <algorithm>
#include <deque>

#include "access/checks.h"
#include "access/key_pairs.h"
#include "base/strings.h"
#include "execution/flag_words.h"
#include "objects/schema_objects.h"

namespace firn::session {
namespace {

using catalog::AnyObject;
using catalog::Grant;
using catalog::Role;
using catalog::User;
using Form = sql::ShowGrants::Form;

std::string with_underscores(std::string_view kind) {
  std::string text(kind);
  std::ranges::replace(text, ' ', '_');
  return text;
}

Cells grant_cells(const Grant& grant, std::string_view kind, const std::string& name, const std::string& grantee,
                  const char* grantee_kind = "ROLE") {
  return {{"created_on", grant.created_on},
          {"privilege", grant.privilege},
          {"granted_on", with_underscores(kind)},
          {"grant_on", with_underscores(kind)},
          {"name", name},
          {"role", name},
          {"granted_to", grantee_kind},
          {"grant_to", grantee_kind},
          {"grantee_name", grantee},
          {"grant_option", true_false(grant.with_option)},
          {"granted_by", grant.grantor}};
}

/// The grants on an object, or on its future contents, to one role or (for an empty name) to any.
void add_grants(Listing& rows, const catalog::Catalog& catalog, const AnyObject& object, bool future,
                const std::string& role) {
  const catalog::Object& base = base_of(object);
  const std::string name =
      std::holds_alternative<catalog::Account>(object) ? kDefaultDatabase : full_name(catalog, base);
  std::vector<Grant> grants = base.grants;
  if (!base.owner.empty())
    grants.insert(grants.begin(), {catalog::kOwnership, base.owner, base.owner, base.created_on, true});
  for (const Grant& grant : grants) {
    if (grant.future_kind.empty() == future || (!role.empty() && grant.role != role)) continue;
    const std::string suffix = future ? ".<" + with_underscores(grant.future_kind) + ">" : "";
    rows.add(grant_cells(grant, future ? grant.future_kind : kind_of(object), name + suffix, grant.role));
  }
}

/// The roles that it has: all, or the one of this name.
template <class Grantee>
void add_roles(Listing& rows, const Grantee& grantee, const std::string& role = "") {
  for (const Grant& grant : grantee.roles) {
    if (role.empty() || grant.role == role)
      rows.add(grant_cells(grant, "ROLE", grant.role, grantee.name, std::is_same_v<Grantee, User> ? "USER" : "ROLE"));
  }
}

template <class Kind>
std::vector<const Kind*> by_name(const catalog::Catalog& catalog) {
  std::vector<const Kind*> all = catalog.all<Kind>();
  std::ranges::sort(all, {}, [](const Kind* each) -> const std::string& { return each->name; });
  return all;
}

template <class Kind>
std::int64_t count_holders(const catalog::Catalog& catalog, const std::string& role) {
  return std::ranges::count_if(
      catalog.all<Kind>(), [&](const Kind* each) { return std::ranges::count(each->roles, role, &Grant::role) > 0; });
}

const Role& known_role(const Run& run, const bind::Names& names, const sql::Name& name) {
  const Role& role = names.role(name);
  if (!names.sees(role) && !run.state.may_use_role(names.catalog(), role.name))
    names.access().require(role, catalog::kOwnership);
  return role;
}

}  // namespace

Result execute(const Run& run, const sql::ShowGrants& show) {
  const catalog::CatalogRef catalog = run.store().catalog();
  const bind::Names names = run.state.names(*catalog, "SHOW GRANTS");
  const bool future = show.form == Form::FutureIn || show.form == Form::FutureTo;
  const bool of_roles = show.form == Form::Of || (show.form == Form::To && show.kind != sql::ObjectKind::Role);
  const char* present =
      of_roles ? "created_on:time role granted_to grantee_name granted_by"
               : "created_on:time privilege granted_on name granted_to grantee_name grant_option granted_by";
  Listing rows(future ? "created_on:time privilege grant_on name grant_to grantee_name grant_option" : present);
  if (show.form == Form::On || show.form == Form::FutureIn) {
    const catalog::Object* object = &account_of(*catalog);
    if (show.kind)
      object = show.kind == sql::ObjectKind::Table ? &names.relation(show.name)
                                                   : &object_of_kind(names, show.name, *show.kind);
    add_grants(rows, *catalog, *catalog->objects().at(object->id), future, "");
  } else if (show.form == Form::Of) {
    const std::string& role = known_role(run, names, show.name).name;
    for (const Role* holder : by_name<Role>(*catalog)) add_roles(rows, *holder, role);
    for (const User* holder : by_name<User>(*catalog)) add_roles(rows, *holder, role);
  } else if (of_roles) {
    const User& user = names.user(show.kind ? show.name : sql::Name{{run.state.user_name()}});
    if (user.name != run.state.user_name() && !names.sees(user)) names.access().require(user, "MONITOR");
    add_roles(rows, user);
  } else {
    const Role& role = known_role(run, names, show.name);
    for (const auto& [id, object] : catalog->objects()) {
      if (!base_of(*object).is_temporary()) add_grants(rows, *catalog, *object, future, role.name);
    }
    if (!future) add_roles(rows, role);
  }
  return result_of(rows.take());
}

bind::Table list_roles(const Run& run, const bind::Names& names) {
  const catalog::Catalog& catalog = names.catalog();
  Listing rows(
      "created_on:time name is_default is_current is_inherited assigned_to_users:number granted_to_roles:number "
      "granted_roles:number owner comment");
  const auto* user = catalog.find<User>({}, run.state.user_name());
  for (const Role* role : by_name<Role>(catalog)) {
    const bool current = role->name == run.state.context.role;
    const bool is_default = user != nullptr && user->properties.contains("DEFAULT_ROLE") &&
                            same_ignoring_case(user->properties.at("DEFAULT_ROLE"), role->name);
    rows.add(object_cells(*role), {{"is_default", y_n(is_default)},
                                   {"is_current", y_n(current)},
                                   {"is_inherited", y_n(!current && names.access().has_role(role->name))},
                                   {"assigned_to_users", count_holders<User>(catalog, role->name)},
                                   {"granted_to_roles", count_holders<Role>(catalog, role->name)},
                                   {"granted_roles", std::ssize(role->roles)}});
  }
  return rows.take();
}

bind::Table list_users(const Run& run, const bind::Names& names) {
  Listing rows(
      "name created_on:time login_name display_name first_name last_name email comment disabled must_change_password "
      "default_warehouse "
      "default_namespace default_role default_secondary_roles owner has_password type has_rsa_public_key has_pat");
  for (const User* user : by_name<User>(names.catalog())) {
    if (!names.sees(*user) && user->name != run.state.user_name()) continue;
    const auto has_property = [&](const char* name) { return user->properties.contains(name); };
    std::deque<std::string> columns;
    Cells cells{{"login_name", ascii_upper(user->login_name)},
                {"disabled", true_false(user->disabled)},
                {"must_change_password", true_false(user->must_change_password)},
                {"default_secondary_roles", user->all_secondary_roles ? R"(["ALL"])" : "[]"},
                {"has_password", true_false(!user->password_hash.empty())},
                {"has_rsa_public_key", true_false(std::ranges::any_of(kPublicKeyProperties, has_property))},
                {"has_pat", true_false(!user->tokens.empty())}};
    for (const auto& [property, value] : user->properties)
      cells.emplace_back(columns.emplace_back(ascii_lower(property)), value);
    rows.add(object_cells(*user), cells);
  }
  return rows.take();
}

bind::Table describe_user(const User& user) {
  std::map<std::string, std::string> values = user.properties;
  values.insert({{"NAME", user.name},
                 {"COMMENT", user.comment},
                 {"LOGIN_NAME", ascii_upper(user.login_name)},
                 {"PASSWORD", user.password_hash.empty() ? "null" : "********"},
                 {"DEFAULT_SECONDARY_ROLES", user.all_secondary_roles ? R"(["ALL"])" : "[]"},
                 {"DISABLED", true_false(user.disabled)},
                 {"MUST_CHANGE_PASSWORD", true_false(user.must_change_password)}});
  for (const std::string property : kPublicKeyProperties) {
    const std::string& key = values.try_emplace(property, "null").first->second;
    values[property + "_FP"] = fingerprint_of(key).value_or("null");
  }
  Listing rows("property value default description");
  for (const auto& [property, value] : values) rows.add({{"property", property}, {"value", value}});
  return rows.take();
}

}  // namespace firn::session
