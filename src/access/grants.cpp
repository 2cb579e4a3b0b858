#include "access/grants.h"

#include <fmt/format.h>

#include <algorithm>

#include "execution/transactions.h"

namespace firn::access {

using namespace execution;

namespace {

using catalog::Grant;

auto find_like(std::vector<Grant>& grants, const Grant& grant) {
  return std::ranges::find_if(grants, [&](const Grant& each) {
    return each.privilege == grant.privilege && each.role == grant.role && each.future_kind == grant.future_kind;
  });
}

template <class Grantee>
void change_roles(catalog::Catalog& catalog, Grantee grantee, const Grant& grant, bool revoke) {
  (revoke ? remove_grant : add_grant)(grantee.roles, grant);
  catalog.put(std::move(grantee));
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
  for (const sql::Name& name : grant.roles) names.access().require(names.role(name), catalog::kOwnership);
}

Result execute(const StatementContext& ctx, const sql::GrantRole& grant) {
  commit_open(ctx.state);
  edit_catalog(ctx, [&](catalog::Catalog& catalog) {
    for (const sql::Name& name : grant.roles) {
      const bind::Names names = ctx.state.names(catalog, "GRANT");
      const Grant role{catalog::kUsage, names.role(name).name, ctx.state.context.role, ctx.store().now()};
      if (grant.grantee_kind == sql::ObjectKind::User) {
        change_roles(catalog, names.user(grant.grantee), role, grant.revoke);
        continue;
      }
      const catalog::Role& grantee = names.role(grant.grantee);
      if (!grant.revoke && grantee.name != catalog::kPublicRole &&
          catalog::Access(catalog, {role.role}).has_role(grantee.name)) {
        throw Error(errc::kCyclicGrant,
                    fmt::format("Role '{}' cannot be granted to '{}', which it has already.", role.role, grantee.name));
      }
      change_roles(catalog, grantee, role, grant.revoke);
    }
  });
  return status();
}

}  // namespace firn::access
