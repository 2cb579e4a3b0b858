// Databases. A new one has a schema PUBLIC.
#include <fmt/format.h>

#include <algorithm>

#include "execution/transactions.h"
#include "objects/clone.h"
#include "objects/containers.h"
#include "objects/descriptor.h"
#include "objects/grants/authorize.h"
#include "objects/lifecycle.h"
#include "objects/listings/ddl_text.h"
#include "objects/listings/describe.h"
#include "objects/listings/show.h"

namespace firn::objects {

using namespace execution;

namespace {

using Action = sql::Alter::Action;

const catalog::Object& find_database(const bind::Names& names, const sql::Name& name) { return names.database(name); }

Result create_database(const StatementContext& ctx, const sql::Create& create) {
  const catalog::CatalogRef before = ctx.store().catalog();
  catalog::Database database{new_object(ctx, bind::simple_name(create.name), {}), create.transient};
  for (const sql::Option& option : create.options) apply_container_option(database, option);
  const catalog::Schema schema{new_object(ctx, kDefaultSchema, database.id), database.transient,
                               database.retention_days};
  return add_and_use(ctx, create, *before, before->find_database(database.name), {database, schema});
}

Result alter_database(const StatementContext& ctx, const sql::Alter& alter) {
  edit_catalog(ctx, [&](catalog::Catalog& catalog) {
    const bind::Names names = ctx.state.names(catalog, "ALTER DATABASE");
    catalog::Database database = names.database(alter.names.front());
    for (const sql::Option& option : alter.options) apply_container_option(database, option);
    if (alter.action == Action::Swap) {
      swap_names(catalog, database, names.database(alter.other));
      return;
    }
    if (alter.action == Action::Rename) database.name = bind::simple_name(alter.other);
    catalog.put(std::move(database));
  });
  std::string& current = ctx.state.context.database;
  if (alter.action == Action::Rename && current == alter.names.front().last()) current = alter.other.last();
  return status();
}

void clone_database(Clone& clone, catalog::AnyObject& copy, const catalog::AnyObject& source) {
  auto& database = std::get<catalog::Database>(copy);
  clone.apply_options(database, base_of(source), apply_container_option<catalog::Database>);
}

bind::Table show_databases(const ShowRequest& request) {
  Listing rows = request.listing(
      "created_on:time name is_default is_current origin owner comment options retention_time kind owner_role_type");
  for (const auto* database : by_name(request.names.all<catalog::Database>())) {
    rows.add(container_cells(*database, database->name == request.names.path().database, false),
             {{"origin", ""}, {"kind", "STANDARD"}});
  }
  return rows.take();
}

bind::Table describe_database(const DescribeRequest& request) {
  return describe_contents(request.names, request.names.database(request.name).id);
}

std::string database_ddl(const DdlStyle& style, const catalog::AnyObject& object) {
  const auto& database = std::get<catalog::Database>(object);
  std::string text = fmt::format("create or replace {}database {}{};\n", database.transient ? "TRANSIENT " : "",
                                 catalog::display_name(database.name), literal_clause(" COMMENT=", database.comment));
  for (const auto* schema : style.names.all<catalog::Schema>()) {
    if (schema->parent == database.id) text += "\n" + ddl_text_of(style, *schema);
  }
  return text;
}

}  // namespace

constexpr Descriptor kDatabaseDescriptor{
    .privileges = Privileges{"USAGE,MODIFY,MONITOR", "APPLYBUDGET CREATE EXECUTE REFERENCE_USAGE"},
    .runs_as_owner = false,
    .find = find_database,
    .authorize_create = takes_nothing_more,
    .create = create_database,
    .authorize_alter = takes_modify,
    .alter = alter_database,
    .drop = drop_object,
    .privilege_to_clone = catalog::kUsage,
    .may_copy = may_copy_with_usage,
    .clone = clone_database,
    .show = show_databases,
    .describe = describe_database,
    .ddl_text = database_ddl,
};

}  // namespace firn::objects
