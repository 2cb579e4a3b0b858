// Database roles. catalog/role_keys.h says how grants refer to them.

#include "access/roles.h"
#include "catalog/role_keys.h"
#include "execution/options.h"
#include "objects/clone.h"
#include "objects/grants/authorize.h"
#include "objects/lifecycle.h"
#include "objects/listings/ddl_text.h"
#include "objects/listings/describe.h"
#include "objects/listings/show.h"
#include "sql/lexer.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::DatabaseRole;

const catalog::Object& find_role_of_database(const bind::Names& names, const sql::Name& name) {
  return names.database_role(name);
}

void apply_database_role_options(DatabaseRole& role, const sql::Options& options) {
  for (const sql::Option& option : options) {
    if (option.name != "COMMENT") throw invalid_property(option, "DATABASE ROLE", "COMMENT");
    role.comment = option.value.value_or("");
  }
}

Result create_database_role(const StatementContext& ctx, const sql::Create& create) {
  bool is_skipped = false;
  edit_catalog(ctx, [&](catalog::Catalog& catalog) {
    DatabaseRole role{new_object_for(ctx, catalog, create)};
    const auto* holder = catalog.find<DatabaseRole>(role.parent, role.name);
    is_skipped = holder != nullptr && create.if_not_exists;
    if (is_skipped) return;
    if (holder != nullptr && create.or_alter) role = *holder;
    role.comment.clear();
    apply_database_role_options(role, create.options);
    if (holder != nullptr && create.or_replace) {
      const ObjectId replaced = holder->id;
      access::release_role(ctx, catalog, key_of(*holder));
      catalog.erase(replaced);
    }
    catalog.put(std::move(role));
  });
  return is_skipped ? already_exists(create.name.last()) : created(sql::ObjectKind::Role, create.name.last());
}

Result alter_database_role(const StatementContext& ctx, const sql::Alter& alter) {
  if (alter.action == sql::Alter::Action::Swap)
    throw sql::unsupported("ALTER DATABASE ROLE ... SWAP", alter.other.location);
  edit_catalog(ctx, [&](catalog::Catalog& catalog) {
    const bind::Names names = ctx.state.names(catalog, "ALTER DATABASE ROLE");
    DatabaseRole role = names.database_role(alter.names.front());
    const std::string old_key = key_of(role);
    apply_database_role_options(role, alter.options);
    if (alter.action == sql::Alter::Action::Rename) {
      if (container_for(names, alter.kind, alter.other).id != role.parent)
        throw compilation_error(errc::kMisplaced, "A database role cannot move to another database.",
                                alter.other.location);
      role.name = alter.other.last();
    }
    catalog.put(role);
    if (key_of(role) != old_key) access::rename_role(catalog, old_key, key_of(role));
  });
  return status();
}

Result drop_database_role(const StatementContext& ctx, const sql::Drop& drop) {
  return drop_object_after(ctx, drop, [&](catalog::Catalog& catalog) {
    access::release_role(ctx, catalog, ctx.state.names(catalog, "DROP DATABASE ROLE").role_key(drop.kind, drop.name));
  });
}

/// A copy of a role has privileges only on the copies of objects, so it gives nothing away.
bool may_copy_database_role(const catalog::Access& /*access*/, const catalog::AnyObject& /*object*/) { return true; }

void clone_database_role(Clone& clone, catalog::AnyObject& copy, const catalog::AnyObject& /*source*/) {
  clone.redirect_roles(std::get<DatabaseRole>(copy).roles);
}

template <class Holder>
std::int64_t count_grantees(const catalog::Catalog& catalog, const std::string& key) {
  return std::ranges::count_if(catalog.all<Holder>(), [&](const Holder* each) {
    return std::ranges::count(each->roles, key, &catalog::Grant::role) > 0;
  });
}

bind::Table show_database_roles(const ShowRequest& request) {
  const catalog::Catalog& catalog = request.names.catalog();
  if (request.show.scope == sql::Show::Scope::Account || request.show.scope == sql::Show::Scope::Schema)
    throw compilation_error(errc::kSyntax, "SHOW DATABASE ROLES takes IN DATABASE and the name of one.");
  const ObjectId database = request.names.database(request.show.scope_name).id;
  Listing rows(
      "created_on:time name is_default is_current is_inherited granted_to_roles:number "
      "granted_to_database_roles:number "
      "granted_database_roles:number owner comment owner_role_type");
  for (const DatabaseRole* role : by_name(catalog.all<DatabaseRole>())) {
    if (role->parent != database) continue;
    const std::string key = key_of(*role);
    rows.add(object_cells(*role), {{"is_default", "N"},
                                   {"is_current", "N"},
                                   {"is_inherited", y_n(request.names.access().has_role(key))},
                                   {"granted_to_roles", count_grantees<catalog::Role>(catalog, key)},
                                   {"granted_to_database_roles", count_grantees<DatabaseRole>(catalog, key)},
                                   {"granted_database_roles", std::ssize(role->roles)}});
  }
  return rows.take();
}

bind::Table describe_database_role(const DescribeRequest& request) {
  throw sql::unsupported("DESCRIBE DATABASE ROLE", request.name.location);
}

std::string database_role_ddl(const DdlStyle& style, const catalog::AnyObject& object) {
  const catalog::Object& role = base_of(object);
  return fmt::format("create or replace database role {}{};",
                     style.qualified ? full_name(style.names.catalog(), role) : catalog::display_name(role.name),
                     literal_clause(" COMMENT=", role.comment));
}

}  // namespace

constexpr Descriptor kDatabaseRoleDescriptor{
    .privileges = Privileges{"", ""},
    .runs_as_owner = false,
    .find = find_role_of_database,
    .authorize_create = takes_nothing_more,
    .create = create_database_role,
    .authorize_alter = takes_ownership,
    .alter = alter_database_role,
    .drop = drop_database_role,
    .privilege_to_clone = nullptr,
    .may_copy = may_copy_database_role,
    .clone = clone_database_role,
    .show = show_database_roles,
    .describe = describe_database_role,
    .ddl_text = database_role_ddl,
};

}  // namespace firn::objects
