// Schemas.
#include <fmt/format.h>

#include <algorithm>

#include "execution/options.h"
#include "execution/transactions.h"
#include "objects/clone.h"
#include "objects/containers.h"
#include "objects/descriptor.h"
#include "objects/grants/authorize.h"
#include "objects/grants/ownership.h"
#include "objects/lifecycle.h"
#include "objects/listings/ddl_text.h"
#include "objects/listings/describe.h"
#include "objects/listings/show.h"

namespace firn::objects {

using namespace execution;

namespace {

using Action = sql::Alter::Action;

const catalog::Object& find_schema(const bind::Names& names, const sql::Name& name) { return names.schema(name); }

void apply_schema_option(catalog::Schema& schema, const sql::Option& option) {
  if (option.name != "MANAGED_ACCESS") return apply_container_option(schema, option);
  schema.managed = flag_of(option, false);
}

Result create_schema(const StatementContext& ctx, const sql::Create& create) {
  const catalog::CatalogRef before = ctx.store().catalog();
  const bind::Names names = ctx.state.names(*before, "CREATE SCHEMA");
  const catalog::Database& database = names.database(bind::container_of(create.name));
  if (create.name.last() == "INFORMATION_SCHEMA") {
    throw compilation_error(errc::kAlreadyExists, "Object 'INFORMATION_SCHEMA' already exists.");
  }
  const bool transient = create.transient || database.transient;
  const int retention = transient ? std::min(database.retention_days, 1) : database.retention_days;
  catalog::Schema schema{new_object(ctx, create.name.last(), database.id), transient, retention};
  for (const sql::Option& option : create.options) apply_schema_option(schema, option);
  give_first_grants(ctx, *before, create, schema);
  return add_and_use(ctx, create, *before, before->find_schema(database.id, schema.name), {schema});
}

/// Throws if the schema holds an object that acts with another role's rights. In another database the names in its body
/// would mean other objects, which the mover could supply.
void may_move_contents(const bind::Names& names, const catalog::Object& schema) {
  for (const ObjectId id : names.catalog().with_contents(schema.id)) {
    const catalog::AnyObject& object = *names.catalog().objects().at(id);
    if (base_of(object).is_temporary() || !runs_as_owner(object) || names.access().may_act_for(base_of(object).owner))
      continue;
    throw catalog::not_authorized(fmt::format(
        "Insufficient privileges to move schema '{}' to another database, since an object in it acts with the rights "
        "of another role. That takes that role, or MANAGE GRANTS.",
        schema.name));
  }
}

void authorize_schema_change(const StatementContext& ctx, const bind::Names& names, const catalog::Object& object,
                             const sql::Alter& alter) {
  takes_modify(ctx, names, object, alter);
  if (alter.action != Action::Swap && alter.action != Action::Rename) return;
  if (names.database(bind::container_of(alter.other)).id == object.parent) return;
  may_move_contents(names, object);
  if (alter.action == Action::Swap) may_move_contents(names, names.schema(alter.other));
}

Result alter_schema(const StatementContext& ctx, const sql::Alter& alter) {
  SessionContext context = ctx.state.context;
  edit_catalog(ctx, [&](catalog::Catalog& catalog) {
    const bind::Names names = ctx.state.names(catalog, "ALTER SCHEMA");
    catalog::Schema schema = names.schema(alter.names.front());
    for (const sql::Option& option : alter.options) apply_schema_option(schema, option);
    if (alter.action == Action::Swap) {
      swap_names(catalog, schema, names.schema(alter.other));
      return;
    }
    if (alter.action == Action::Rename) {
      const catalog::Database& home = names.database(bind::container_of(alter.other));
      if (schema.name == context.schema && catalog.get<catalog::Database>(schema.parent)->name == context.database) {
        context.database = home.name;
        context.schema = alter.other.last();
      }
      schema.parent = home.id;
      schema.name = alter.other.last();
    }
    catalog.put(std::move(schema));
  });
  ctx.state.context = context;
  return status();
}

void clone_schema(Clone& clone, catalog::AnyObject& copy, const catalog::AnyObject& source) {
  auto& schema = std::get<catalog::Schema>(copy);
  clone.apply_options(schema, base_of(source), apply_schema_option);
}

bind::Table show_schemas(const ShowRequest& request) {
  const bind::Names& names = request.names;
  const ObjectId within = request.scope();
  Listing rows = request.listing(
      "created_on:time name is_default is_current database_name owner comment options retention_time owner_role_type");
  for (const auto* database : by_name(names.all<catalog::Database>())) {
    if (within != ObjectId{} && within != database->id) continue;
    for (const auto* schema : by_name(names.all<catalog::Schema>())) {
      if (schema->parent != database->id) continue;
      const bool current = database->name == names.path().database && schema->name == names.path().schema;
      rows.add(container_cells(*schema, current, schema->managed), {{"database_name", database->name}});
    }
  }
  return rows.take();
}

bind::Table describe_schema(const DescribeRequest& request) {
  return describe_contents(request.names, request.names.schema(request.name).id);
}

/// The schema's objects come oldest first, so that each comes after those that it was made from.
std::string schema_ddl(const DdlStyle& style, const catalog::AnyObject& object) {
  const auto& schema = std::get<catalog::Schema>(object);
  const std::string& database = style.names.catalog().get<catalog::Database>(schema.parent)->name;
  std::string text = fmt::format("create or replace {}schema {}{}{};\n", schema.transient ? "TRANSIENT " : "",
                                 style.qualified ? catalog::display_name(database) + "." : "",
                                 catalog::display_name(schema.name), literal_clause(" COMMENT=", schema.comment));
  for (const auto& [id, inner] : style.names.catalog().objects()) {
    const catalog::Object& base = base_of(*inner);
    if (base.parent == schema.id && !base.is_temporary() && style.names.sees(base))
      text += clause("\n", ddl_text_of(style, *inner));
  }
  return text + "\n";
}

}  // namespace

constexpr Descriptor kSchemaDescriptor{
    .privileges = Privileges{"USAGE,MODIFY,MONITOR", "ADD APPLYBUDGET CREATE EXECUTE"},
    .runs_as_owner = false,
    .find = find_schema,
    .authorize_create = takes_nothing_more,
    .create = create_schema,
    .authorize_alter = authorize_schema_change,
    .alter = alter_schema,
    .drop = drop_object,
    .privilege_to_clone = catalog::kUsage,
    .may_copy = may_copy_with_usage,
    .clone = clone_schema,
    .show = show_schemas,
    .describe = describe_schema,
    .ddl_text = schema_ddl,
};

}  // namespace firn::objects
