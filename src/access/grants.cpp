#include "access/grants.h"

#include <fmt/format.h>

#include <algorithm>

#include "catalog/role_keys.h"
#include "execution/transactions.h"

namespace firn::access {

using namespace execution;

namespace {

using catalog::Grant;

auto find_like(std::vector<Grant>& grants, const Grant& grant) {
  return std::ranges::find_if(grants, [&](const Grant& each) {
    return each.privilege == grant.privilege && each.role == grant.role && each.future_kind == grant.future_kind &&
           each.overload == grant.overload;
  });
}

template <class Grantee>
void change_roles(catalog::Catalog& catalog, Grantee grantee, const Grant& grant, bool revoke) {
  (revoke ? remove_grant : add_grant)(grantee.roles, grant);
  catalog.put(std::move(grantee));
}

/// Whether one of the roles has this role with the grant option.
template <class Holder>
bool may_pass_on(const bind::Names& names, const std::string& role) {
  const auto has_option = [&](const Grant& grant) { return grant.role == role && grant.with_option; };
  return std::ranges::any_of(names.catalog().all<Holder>(), [&](const Holder* holder) {
    return names.access().has_role(key_of(*holder)) && std::ranges::any_of(holder->roles, has_option);
  });
}

void require_no_cycle(const catalog::Catalog& catalog, const std::string& role, const std::string& grantee) {
  if (grantee == catalog::kPublicRole || !catalog::Access(catalog, {role}).has_role(grantee)) return;
  throw Error(errc::kCyclicGrant,
              fmt::format("Role '{}' cannot be granted to '{}', which it has already.",
                          qualified_role_name(catalog, role), qualified_role_name(catalog, grantee)));
}

void grant_to_database_role(catalog::Catalog& catalog, const catalog::DatabaseRole& grantee, const Grant& grant,
                            bool revoke) {
  const catalog::DatabaseRole* granted = find_database_role(catalog, grant.role);
  if (granted == nullptr || granted->parent != grantee.parent) {
    throw compilation_error(
        errc::kInvalidPrivilege,
        fmt::format("The database role {} can be granted only the database roles of its own database.",
                    full_name(catalog, grantee)));
  }
  if (!revoke) {
    // Every set of roles has PUBLIC, which would make each role that PUBLIC holds look like a cycle.
    catalog::Catalog without_public = catalog;
    without_public.erase(catalog.find<catalog::Role>({}, catalog::kPublicRole)->id);
    require_no_cycle(without_public, grant.role, key_of(grantee));
  }
  change_roles(catalog, grantee, grant, revoke);
}

}  // namespace

void add_grant(std::vector<Grant>& grants, const Grant& grant) {
  const auto known = find_like(grants, grant);
  if (known == grants.end()) {
    grants.push_back(grant);
  } else {
    known->with_option = known->with_option || grant.with_option;
  }
}

void remove_grant(std::vector<Grant>& grants, const Grant& grant) {
  const auto known = find_like(grants, grant);
  if (known == grants.end()) return;
  if (known->grantor.empty()) throw catalog::not_authorized("What the system roles start with cannot be revoked.");
  if (grant.with_option) {
    known->with_option = false;
  } else {
    grants.erase(known);
  }
}

void authorize(const StatementContext& ctx, const catalog::Catalog& catalog, const sql::GrantRole& grant) {
  const bind::Names names = ctx.state.names(catalog, "GRANT");
  if (names.access().manages_grants()) return;
  for (const sql::Name& name : grant.roles) {
    if (grant.kind == sql::ObjectKind::Role) {
      names.access().require(names.role(name), catalog::kOwnership);
      continue;
    }
    const catalog::DatabaseRole& role = names.database_role(name);
    const bool has_option =
        may_pass_on<catalog::Role>(names, key_of(role)) || may_pass_on<catalog::DatabaseRole>(names, key_of(role));
    if (grant.revoke || !has_option) names.access().require(role, catalog::kOwnership);
  }
}

Result execute(const StatementContext& ctx, const sql::GrantRole& grant) {
  commit_open(ctx.state);
  edit_catalog(ctx, [&](catalog::Catalog& catalog) {
    for (const sql::Name& name : grant.roles) {
      const bind::Names names = ctx.state.names(catalog, "GRANT");
      const Grant role{catalog::kUsage, names.role_key(grant.kind, name), ctx.state.context.role, ctx.store().now(),
                       grant.option};
      if (grant.grantee_kind == sql::ObjectKind::User) {
        change_roles(catalog, names.user(grant.grantee), role, grant.revoke);
      } else if (grant.grantee_kind == sql::ObjectKind::DatabaseRole) {
        grant_to_database_role(catalog, names.database_role(grant.grantee), role, grant.revoke);
      } else {
        const catalog::Role& grantee = names.role(grant.grantee);
        // A database role holds no account role, so it closes no cycle here.
        if (!grant.revoke && grant.kind == sql::ObjectKind::Role) require_no_cycle(catalog, role.role, grantee.name);
        change_roles(catalog, grantee, role, grant.revoke);
      }
    }
  });
  return status();
}

}  // namespace firn::access
