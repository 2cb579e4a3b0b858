#include "objects/account.h"

#include "access/credentials.h"
#include "access/roles.h"
#include "execution/options.h"
#include "execution/transactions.h"
#include "objects/grants/privileges.h"
#include "objects/kinds/resource_monitor.h"

namespace firn::objects {

using namespace execution;

namespace {

void add_default_objects(storage::Store& store, catalog::Catalog& catalog) {
  const auto object = [&](const char* name, ObjectId parent) {
    return catalog::Object{store.new_object_id(), parent, name, kDefaultRole, "", store.now()};
  };
  const catalog::Database database{object(kDefaultDatabase, {})};
  catalog::Warehouse warehouse{object(kDefaultWarehouse, {})};
  warehouse.updated_on = warehouse.created_on;
  // SYSADMIN owns it, so that the many scripts that create their own warehouse of this name can replace it.
  warehouse.owner = catalog::kSysAdmin;
  catalog.put(std::move(warehouse));
  for (catalog::AnyObject each :
       std::vector<catalog::AnyObject>{database, catalog::Schema{object(kDefaultSchema, database.id)}}) {
    for (const std::string& privilege : all_privileges(kind_of(each)))
      base_of(each).grants.push_back({privilege, catalog::kSysAdmin, kDefaultRole, store.now()});
    catalog.put(std::move(each));
  }
}

/// Sets one of the properties that the catalog keeps.
Result set_account_property(const StatementContext& ctx, const sql::Option& option, bool is_alone) {
  if (!is_alone) throw compilation_error(errc::kInvalidValue, option.name + " is set by itself.", option.location);
  edit_catalog(ctx, [&](catalog::Catalog& catalog) {
    catalog::Account account = account_of(catalog);
    if (option.name == "RESOURCE_MONITOR") {
      account.resource_monitor = assigned_monitor(ctx.state.names(catalog, "ALTER ACCOUNT"), option);
    } else {
      account.row_timestamp_default = flag_of(option, false);
    }
    catalog.put(std::move(account));
  });
  return status();
}

}  // namespace

void authorize(const StatementContext& ctx, const catalog::Catalog& catalog, const sql::AlterAccount& /*alter*/) {
  ctx.state.names(catalog, "ALTER ACCOUNT").access().require(account_of(catalog), catalog::kOwnership);
}

Result execute(const StatementContext& ctx, const sql::AlterAccount& alter) {
  commit_open(ctx.state);
  if (std::ranges::count(alter.options, "REQUIRE_LOGIN", &sql::Option::name) > 0)
    return access::set_login_requirement(ctx, alter.options);
  if (const sql::Option* option = find_option(alter.options, "ROW_TIMESTAMP_DEFAULT RESOURCE_MONITOR"))
    return set_account_property(ctx, *option, alter.options.size() == 1);
  AccountParameters& account = ctx.state.services.account_parameters;
  account.alter(alter.options);
  ctx.state.parameters.inherit(account.parameters());
  return status();
}

void create_account_if_missing(storage::Store& store) {
  const bool is_new = store.is_new();
  if (!store.catalog()->all<catalog::Account>().empty()) return;
  storage::Transaction(store).run_and_commit({}, [&](storage::Statement& statement) {
    statement.edit_catalog([&](catalog::Catalog& catalog) {
      if (is_new) add_default_objects(store, catalog);
      access::add_system_roles(store, catalog);
    });
  });
}

}  // namespace firn::objects
