#include "objects/grants/show_grants.h"

#include <algorithm>

#include "catalog/role_keys.h"
#include "execution/flag_words.h"
#include "objects/descriptor.h"
#include "objects/listings/show.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::AnyObject;
using catalog::DatabaseRole;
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
                  const char* grantee_kind) {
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
          {"granted_by", catalog::role_name(grant.grantor)}};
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
    const std::string suffix = future ? ".<" + with_underscores(grant.future_kind) + ">" : grant.overload;
    rows.add(grant_cells(grant, future ? grant.future_kind : keyword_of(object), name + suffix,
                         catalog::role_name(grant.role), catalog::role_type(grant.role)));
  }
}

/// Adds a row for each role that the grantee has, or only for `role` if that is not empty.
template <class Grantee>
void add_roles(Listing& rows, const catalog::Catalog& catalog, const Grantee& grantee, const std::string& role = "") {
  const std::string kind = with_underscores(sql::keyword_of(Grantee::kKind));
  for (const Grant& grant : grantee.roles) {
    // A database role that went with its database counts again only after UNDROP.
    const bool is_dropped = catalog::is_database_role(grant.role) && find_database_role(catalog, grant.role) == nullptr;
    if (is_dropped || (!role.empty() && grant.role != role)) continue;
    rows.add(grant_cells(grant, catalog::role_type(grant.role), qualified_role_name(catalog, grant.role), grantee.name,
                         kind.c_str()));
  }
}

/// Returns the key of the role that the statement names. The session must have the role, or a privilege on it.
std::string known_role(const StatementContext& ctx, const bind::Names& names, const sql::ShowGrants& show) {
  const sql::ObjectKind kind = show.kind.value();
  const catalog::Object& role = object_of_kind(names, show.name, kind);
  std::string key = names.role_key(kind, show.name);
  if (!names.sees(role) && !names.access().has_role(key) && !ctx.state.may_use_role(names.catalog(), key))
    names.access().require(role, catalog::kOwnership);
  return key;
}

void add_grants_to(Listing& rows, const catalog::Catalog& catalog, const std::string& role, bool future) {
  const DatabaseRole* local = find_database_role(catalog, role);
  const catalog::Object* database = local != nullptr ? catalog.get<catalog::Database>(local->parent) : nullptr;
  const auto is_usage = [&](const Grant& grant) {
    return grant.role == role && grant.privilege == catalog::kUsage && grant.future_kind.empty();
  };
  if (database != nullptr && !future && std::ranges::none_of(database->grants, is_usage)) {
    rows.add(grant_cells({catalog::kUsage, role, "", local->created_on}, "DATABASE", full_name(catalog, *database),
                         local->name, "DATABASE_ROLE"));
  }
  for (const auto& [id, object] : catalog.objects()) {
    if (!base_of(*object).is_temporary() && !base_of(*object).is_hidden())
      add_grants(rows, catalog, *object, future, role);
  }
  if (future) return;
  if (local != nullptr) return add_roles(rows, catalog, *local);
  add_roles(rows, catalog, *catalog.find<Role>({}, role));
}

}  // namespace

Result execute(const StatementContext& ctx, const sql::ShowGrants& show) {
  const catalog::CatalogRef catalog = ctx.store().catalog();
  const bind::Names names = ctx.state.names(*catalog, "SHOW GRANTS");
  const bool future = show.form == Form::FutureIn || show.form == Form::FutureTo;
  const bool of_roles = show.form == Form::Of ||
                        (show.form == Form::To && show.kind.value_or(sql::ObjectKind::User) == sql::ObjectKind::User);
  const char* present =
      of_roles ? "created_on:time role granted_to grantee_name granted_by"
               : "created_on:time privilege granted_on name granted_to grantee_name grant_option granted_by";
  Listing rows(future ? "created_on:time privilege grant_on name grant_to grantee_name grant_option" : present);
  if (show.form == Form::On || show.form == Form::FutureIn) {
    const catalog::Object* object = &account_of(*catalog);
    if (show.kind)
      object = show.kind == sql::ObjectKind::Table ? &names.relation(show.name)
                                                   : &object_of_kind(names, show.name, *show.kind);
    AnyObject shown = *catalog->objects().at(object->id);
    const std::string overload = catalog::signature_key(show.signature);
    std::erase_if(base_of(shown).grants,
                  [&](const Grant& grant) { return !grant.overload.empty() && grant.overload != overload; });
    add_grants(rows, *catalog, shown, future, "");
  } else if (show.form == Form::Of) {
    const std::string role = known_role(ctx, names, show);
    for (const DatabaseRole* holder : by_name(catalog->all<DatabaseRole>())) add_roles(rows, *catalog, *holder, role);
    for (const Role* holder : by_name(catalog->all<Role>())) add_roles(rows, *catalog, *holder, role);
    for (const User* holder : by_name(catalog->all<User>())) add_roles(rows, *catalog, *holder, role);
  } else if (of_roles) {
    const User& user = names.user(show.kind ? show.name : sql::Name{{ctx.state.user_name()}});
    if (user.name != ctx.state.user_name() && !names.sees(user)) names.access().require(user, "MONITOR");
    add_roles(rows, *catalog, user);
  } else {
    add_grants_to(rows, *catalog, known_role(ctx, names, show), future);
  }
  return result_of(rows.take());
}

}  // namespace firn::objects
