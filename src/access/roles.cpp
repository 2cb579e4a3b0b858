#include "access/roles.h"

namespace firn::access {

using namespace execution;

namespace {

using catalog::AnyObject;
using catalog::Grant;
using catalog::Role;
using catalog::User;

/// Replaces `role` with `owner` where it is an owner or a grantor, and with `grantee` where it is a grantee. If
/// `grantee` is empty, the grants to the role are removed.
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
      if (auto* other = std::get_if<catalog::DatabaseRole>(&object)) lists.push_back(&other->roles);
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

void release_role(const StatementContext& ctx, catalog::Catalog& catalog, const std::string& role) {
  if (role == ctx.state.context.role) throw catalog::not_authorized("The role that is in use cannot be dropped.");
  replace_role(catalog, role, ctx.state.context.role, "");
}

void rename_role(catalog::Catalog& catalog, const std::string& from, const std::string& to) {
  replace_role(catalog, from, to, to);
}

}  // namespace firn::access
