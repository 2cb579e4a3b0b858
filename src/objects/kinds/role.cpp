// Roles. access/roles.h has the system roles.
#include <fmt/format.h>

#include <algorithm>

#include "access/roles.h"
#include "catalog/role_keys.h"
#include "execution/flag_words.h"
#include "execution/options.h"
#include "execution/transactions.h"
#include "objects/clone.h"
#include "objects/descriptor.h"
#include "objects/grants/authorize.h"
#include "objects/lifecycle.h"
#include "objects/listings/describe.h"
#include "objects/listings/show.h"
#include "sql/lexer.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::Grant;
using catalog::Role;
using catalog::User;
using Action = sql::Alter::Action;

const catalog::Object& find_role(const bind::Names& names, const sql::Name& name) { return names.role(name); }

void apply_options(Role& role, const sql::Options& options) {
  for (const sql::Option& option : options) {
    if (option.name != "COMMENT") throw invalid_property(option, "ROLE", "COMMENT");
    role.comment = option.value.value_or("");
  }
}

void check_role_name(const std::string& name) {
  // The empty name is the owner of the system roles.
  if (name.empty()) throw compilation_error(errc::kInvalidIdentifier, "An object's name cannot be empty.");
  if (catalog::is_database_role(name))
    throw compilation_error(errc::kInvalidIdentifier, "A role's name cannot end in '(database role ...)'.");
}

Result create_role(const StatementContext& ctx, const sql::Create& create) {
  const std::string name = bind::simple_name(create.name);
  check_role_name(name);
  bool is_skipped = false;
  edit_catalog(ctx, [&](catalog::Catalog& catalog) {
    const Role* holder = catalog.find<Role>({}, name);
    is_skipped = holder != nullptr && create.if_not_exists;
    if (is_skipped) return;
    Role role = holder != nullptr && create.or_alter ? *holder : Role{new_object(ctx, name, {})};
    role.comment.clear();
    apply_options(role, create.options);
    if (holder != nullptr && create.or_replace) {
      const ObjectId replaced = holder->id;
      access::release_role(ctx, catalog, role.name);
      catalog.erase(replaced);
    }
    catalog.put(std::move(role));
  });
  return is_skipped ? already_exists(name) : created(create.kind, name);
}

Result alter_role(const StatementContext& ctx, const sql::Alter& alter) {
  if (alter.action == Action::Swap) throw sql::unsupported("ALTER ROLE ... SWAP", alter.other.location);
  const std::string& name = alter.names.front().last();
  edit_catalog(ctx, [&](catalog::Catalog& catalog) {
    Role role = ctx.state.names(catalog, "ALTER ROLE").role(alter.names.front());
    apply_options(role, alter.options);
    if (alter.action == Action::Rename) role.name = bind::simple_name(alter.other);
    check_role_name(role.name);
    catalog.put(role);
    if (role.name != name) access::rename_role(catalog, name, role.name);
  });
  if (alter.action == Action::Rename && ctx.state.context.role == name) ctx.state.context.role = alter.other.last();
  return status();
}

Result drop_role(const StatementContext& ctx, const sql::Drop& drop) {
  return drop_object_after(ctx, drop,
                           [&](catalog::Catalog& catalog) { access::release_role(ctx, catalog, drop.name.last()); });
}

template <class Kind>
std::int64_t count_holders(const catalog::Catalog& catalog, const std::string& role) {
  return std::ranges::count_if(
      catalog.all<Kind>(), [&](const Kind* each) { return std::ranges::count(each->roles, role, &Grant::role) > 0; });
}

bind::Table show_roles(const ShowRequest& request) {
  const auto& [ctx, names, show] = request;
  const catalog::Catalog& catalog = names.catalog();
  Listing rows(
      "created_on:time name is_default is_current is_inherited assigned_to_users:number granted_to_roles:number "
      "granted_roles:number owner comment");
  const auto* user = catalog.find<User>({}, ctx.state.user_name());
  for (const Role* role : by_name(catalog.all<Role>())) {
    const bool current = role->name == ctx.state.context.role;
    const bool is_default = user != nullptr && user->properties.contains("DEFAULT_ROLE") &&
                            same_ignoring_case(user->properties.at("DEFAULT_ROLE"), role->name);
    rows.add(
        object_cells(*role),
        {{"is_default", y_n(is_default)},
         {"is_current", y_n(current)},
         {"is_inherited", y_n(!current && names.access().has_role(role->name))},
         {"assigned_to_users", count_holders<User>(catalog, role->name)},
         {"granted_to_roles", count_holders<Role>(catalog, role->name)},
         {"granted_roles", std::ranges::count_if(role->roles, std::not_fn(catalog::is_database_role), &Grant::role)}});
  }
  return rows.take();
}

bind::Table describe_role(const DescribeRequest& request) {
  throw sql::unsupported("DESCRIBE ROLE", request.name.location);
}

}  // namespace

constexpr Descriptor kRoleDescriptor{
    .privileges = Privileges{"", ""},
    .runs_as_owner = false,
    .find = find_role,
    .authorize_create = takes_nothing_more,
    .create = create_role,
    .authorize_alter = takes_ownership,
    .alter = alter_role,
    .drop = drop_role,
    .privilege_to_clone = nullptr,
    .may_copy = may_copy_with_usage,
    .clone = clone_unchanged,
    .show = show_roles,
    .describe = describe_role,
    .ddl_text = nullptr,
};

}  // namespace firn::objects
