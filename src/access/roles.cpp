// Roles, and the principals that a new data directory starts with.

#include <fmt/core.h>

#include "access/checks.h"
#include "execution/options.h"
#include "sql/lexer.h"

namespace firn::session {
namespace {

using catalog::AnyObject;
using catalog::Grant;
using catalog::Role;
using catalog::User;
using Action = sql::Alter::Action;

void apply_options(Role& role, const sql::Options& options) {
  for (const sql::Option& option : options) {
    if (option.name != "COMMENT") throw invalid_property(option, "ROLE", "COMMENT");
    role.comment = option.value.value_or("");
  }
}

/// Changes each mention of a role. Its grants go if `grantee` is empty.
void replace_role(catalog::Catalog& catalog, const std::string& role, const std::string& owner,
                  const std::string& grantee) {
  const catalog::Catalog before = catalog;
  for (const auto* objects : {&before.objects(), &before.dropped()}) {
    for (const auto& [id, original] : *objects) {
      AnyObject object = *original;
      catalog::Object& base = base_of(object);
      bool changed = base.owner == role;
      if (changed) base.owner = owner;
      std::vector<std::vector<Grant>*> lists{&base.grants};
      if (auto* other = std::get_if<Role>(&object)) lists.push_back(&other->roles);
      if (auto* user = std::get_if<User>(&object)) lists.push_back(&user->roles);
      for (std::vector<Grant>* grants : lists) {
        for (Grant& grant : *grants) {
          changed = changed || grant.role == role || grant.grantor == role;
          if (grant.role == role) grant.role = grantee;
          if (grant.grantor == role) grant.grantor = owner;
        }
        std::erase_if(*grants, [](const Grant& grant) { return grant.role.empty(); });
      }
      if (changed) catalog.put(std::move(object));
    }
  }
}

}  // namespace

void add_system_roles(storage::Store& store, catalog::Catalog& catalog) {
  const Instant now = store.now();
  const auto object = [&](const char* name, const char* owner, const char* comment) {
    return catalog::Object{store.new_object_id(), {}, name, owner, comment, now};
  };
  const auto role = [&](const char* name) { return Grant{catalog::kUsage, name, "", now}; };
  catalog.put(Role{object(catalog::kAccountAdmin, "", "Can do all that the other system roles can."),
                   {role("SECURITYADMIN"), role(catalog::kSysAdmin)}});
  catalog.put(Role{object("SECURITYADMIN", "", "Can manage all grants."), {role("USERADMIN")}});
  catalog.put(Role{object("USERADMIN", "", "Can create users and roles.")});
  catalog.put(Role{object(catalog::kSysAdmin, "", "Can create databases and warehouses.")});
  catalog.put(Role{object(catalog::kPublicRole, "", "Every user and role has it.")});

  catalog::Account account{object("", catalog::kAccountAdmin, "")};
  account.grants = {{"CREATE DATABASE", catalog::kSysAdmin, "", now, true},
                    {"CREATE WAREHOUSE", catalog::kSysAdmin, "", now, true},
                    {"CREATE ROLE", "USERADMIN", "", now},
                    {"CREATE USER", "USERADMIN", "", now},
                    {"MANAGE GRANTS", "SECURITYADMIN", "", now}};
  catalog.put(std::move(account));

  User user{object(kDefaultUser, catalog::kAccountAdmin, "The local command line."),
            {role(catalog::kAccountAdmin)},
            kDefaultUser};
  user.properties["DEFAULT_ROLE"] = catalog::kAccountAdmin;
  catalog.put(std::move(user));
}

Result create_role(const Run& run, const sql::Create& create) {
  const std::string name = bind::simple_name(create.name);
  bool is_skipped = false;
  edit_catalog(run, [&](catalog::Catalog& catalog) {
    const Role* holder = catalog.find<Role>({}, name);
    is_skipped = holder != nullptr && create.if_not_exists;
    if (is_skipped) return;
    Role role = holder != nullptr && create.or_alter ? *holder : Role{new_object(run, name, {})};
    role.comment.clear();
    apply_options(role, create.options);
    if (holder != nullptr && create.or_replace) {
      const ObjectId replaced = holder->id;
      release_role(run, catalog, role.name);
      catalog.erase(replaced);
    }
    catalog.put(std::move(role));
  });
  return is_skipped ? already_exists(name) : created(create.kind, name);
}

Result alter_role(const Run& run, const sql::Alter& alter) {
  if (alter.action == Action::Swap) throw sql::unsupported("ALTER ROLE ... SWAP", alter.other.location);
  const std::string& name = alter.names.front().last();
  edit_catalog(run, [&](catalog::Catalog& catalog) {
    Role role = run.state.names(catalog, "ALTER ROLE").role(alter.names.front());
    apply_options(role, alter.options);
    if (alter.action == Action::Rename) role.name = bind::simple_name(alter.other);
    // The empty name is the owner of the system roles.
    if (role.name.empty()) throw compilation_error(errc::kInvalidIdentifier, "An object's name cannot be empty.");
    catalog.put(role);
    if (role.name != name) replace_role(catalog, name, role.name, role.name);
  });
  if (alter.action == Action::Rename && run.state.context.role == name) run.state.context.role = alter.other.last();
  return status();
}

void release_role(const Run& run, catalog::Catalog& catalog, const std::string& role) {
  if (role == run.state.context.role) throw catalog::not_authorized("The role that is in use cannot be dropped.");
  replace_role(catalog, role, run.state.context.role, "");
}

Result execute(const Run& run, const sql::UseSecondaryRoles& use) {
  const catalog::CatalogRef catalog = run.store().catalog();
  std::vector<std::string> roles;
  for (const sql::Name& name : use.roles) roles.push_back(usable_role(run.state, *catalog, name));
  run.state.secondary_roles = std::move(roles);
  run.state.all_secondary_roles = use.all;
  return status();
}

std::string usable_role(const State& state, const catalog::Catalog& catalog, const sql::Name& name) {
  const std::string& role = state.names(catalog, "USE").role(name).name;
  if (state.may_use_role(catalog, role)) return role;
  throw catalog::not_authorized(fmt::format("Requested role '{}' is not assigned to the executing user.", role));
}

}  // namespace firn::session
