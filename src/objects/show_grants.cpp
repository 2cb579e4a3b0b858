
#include "objects/show_grants.h"

#include <algorithm>

#include "execution/flag_words.h"
#include "objects/descriptor.h"
#include "objects/show.h"

namespace firn::objects {

using namespace execution;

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

/// Adds a row for each grant on an object, or on its future contents. If `role` is not empty, only grants to it count.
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
    rows.add(grant_cells(grant, future ? grant.future_kind : keyword_of(object), name + suffix, grant.role));
  }
}

/// Adds a row for each role that the grantee has, or only for `role` if that is not empty.
template <class Grantee>
void add_roles(Listing& rows, const Grantee& grantee, const std::string& role = "") {
  for (const Grant& grant : grantee.roles) {
    if (role.empty() || grant.role == role)
      rows.add(grant_cells(grant, "ROLE", grant.role, grantee.name, std::is_same_v<Grantee, User> ? "USER" : "ROLE"));
  }
}

const Role& known_role(const StatementContext& ctx, const bind::Names& names, const sql::Name& name) {
  const Role& role = names.role(name);
  if (!names.sees(role) && !ctx.state.may_use_role(names.catalog(), role.name))
    names.access().require(role, catalog::kOwnership);
  return role;
}

}  // namespace

Result execute(const StatementContext& ctx, const sql::ShowGrants& show) {
  const catalog::CatalogRef catalog = ctx.store().catalog();
  const bind::Names names = ctx.state.names(*catalog, "SHOW GRANTS");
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
    const std::string& role = known_role(ctx, names, show.name).name;
    for (const Role* holder : by_name(catalog->all<Role>())) add_roles(rows, *holder, role);
    for (const User* holder : by_name(catalog->all<User>())) add_roles(rows, *holder, role);
  } else if (of_roles) {
    const User& user = names.user(show.kind ? show.name : sql::Name{{ctx.state.user_name()}});
    if (user.name != ctx.state.user_name() && !names.sees(user)) names.access().require(user, "MONITOR");
    add_roles(rows, user);
  } else {
    const Role& role = known_role(ctx, names, show.name);
    for (const auto& [id, object] : catalog->objects()) {
      if (!base_of(*object).is_temporary()) add_grants(rows, *catalog, *object, future, role.name);
    }
    if (!future) add_roles(rows, role);
  }
  return result_of(rows.take());
}

}  // namespace firn::objects
