// Sources as objects. connectors/ runs them.

#include "base/join.h"
#include "catalog/sources.h"
#include "connectors/connectors.h"
#include "execution/options.h"
#include "objects/clone.h"
#include "objects/connector_lifecycle.h"
#include "objects/connector_options.h"
#include "objects/grants/authorize.h"
#include "objects/kinds/table.h"
#include "objects/lifecycle.h"
#include "objects/listings/describe.h"
#include "objects/listings/show.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::Source;

/// The tables of `replaced`, which may be null, give up their names.
catalog::Relation new_source_table(const StatementContext& ctx, const catalog::Catalog& catalog, const Source& source,
                                   const Source* replaced, const std::string& name) {
  const catalog::Relation* holder = catalog.find_relation(source.parent, name);
  if (holder != nullptr && (replaced == nullptr || source_of(catalog, *holder) != replaced)) {
    throw compilation_error(
        errc::kAlreadyExists,
        fmt::format("Object '{}' already exists, and the source needs that name for a table. Create the source in "
                    "another schema, or rename that object.",
                    catalog::display_name(name)));
  }
  const sql::Name qualified{{catalog.database_of(source).name, catalog.schema_of(source).name, name}};
  catalog::Relation table = new_table(ctx, catalog, {.kind = sql::ObjectKind::Table, .name = qualified});
  table.change_tracking = true;
  std::get<catalog::Table>(table.payload).source = source.id;
  return table;
}

/// The tables can be restored with UNDROP, as plain ones.
void remove_source(catalog::Catalog& catalog, ObjectId id, Instant now) {
  const auto* source = catalog.get<Source>(id);
  if (source == nullptr) return;
  for (const catalog::SourceTable& table : source->tables) catalog.drop(table.id, now);
  catalog.erase(id);
}

/// Starts a source, and then drops any slot that it has no more use for, whether or not it has started.
void start_source_now(const StatementContext& ctx, const catalog::Catalog& catalog, const Source& source,
                      const Source* replaced) {
  connectors::Connectors& all = ctx.state.services.connectors;
  const auto make_room = [&](storage::Statement& statement) {
    if (replaced == nullptr) return;
    statement.edit_catalog([&](catalog::Catalog& latest) { remove_source(latest, replaced->id, ctx.store().now()); });
  };
  try {
    connectors::start_source(
        all.job_for(catalog, source, ctx.watch), source,
        {[&](const std::string& name) { return new_source_table(ctx, catalog, source, replaced, name); }, make_room});
  } catch (const Error&) {
    all.slots().drop_unused(source.id, {});
    throw;
  }
  all.slots().drop_unused(replaced != nullptr ? replaced->id : source.id, ctx.watch.stop);
}

Result create_source(const StatementContext& ctx, const sql::Create& create) {
  const catalog::CatalogRef before = ctx.store().catalog();
  const auto source = new_connector<Source>(ctx, *before, create);
  const Source* replaced = connector_in_the_way(*before, source, create);
  const auto is_table = [](const Source& each) { return each.endpoint.system == sql::ExternalSystem::Iceberg; };
  if (replaced != nullptr && is_table(*replaced) != is_table(source)) {
    throw compilation_error(errc::kAlreadyExists,
                            fmt::format("Object '{}' already exists as {}.", catalog::display_name(source.name),
                                        is_table(source) ? "a source" : "an Iceberg table"));
  }
  if (replaced != nullptr && create.if_not_exists) return already_exists(source.name);
  const ConnectorClaim claim(ctx.state.services.connectors, source.id, ctx.watch.stop);
  try {
    start_source_now(ctx, *before, source, replaced);
  } catch (const Error&) {
    // A topic is read in several commits, of which the first creates the source. One that has replaced another stays,
    // and reads on by itself.
    if (replaced == nullptr && ctx.store().catalog()->get<Source>(source.id) != nullptr) {
      storage::Transaction(ctx.store()).run_and_commit({}, [&](storage::Statement& statement) {
        statement.edit_catalog(
            [&](catalog::Catalog& catalog) { remove_source(catalog, source.id, ctx.store().now()); });
      });
    }
    throw;
  }
  return created(is_table(source) ? sql::ObjectKind::Table : create.kind, source.name);
}

Result alter_source(const StatementContext& ctx, const sql::Alter& alter) {
  if (const sql::Option* topic = find_option(alter.options, "TOPIC"))
    throw compilation_error(errc::kCannotAlter, "A source's TOPIC cannot change. Create another source.",
                            topic->location);
  return alter_connector<Source>(
      ctx, alter, "TABLES TEXT_COLUMNS PUBLICATION CATALOG CATALOG_NAMESPACE CATALOG_TABLE_NAME",
      [&](const catalog::Catalog& catalog, const Source& source) { start_source_now(ctx, catalog, source, nullptr); });
}

Result drop_source(const StatementContext& ctx, const sql::Drop& drop) {
  const catalog::CatalogRef before = ctx.store().catalog();
  const auto& source = ctx.state.names(*before, "DROP SOURCE").object<Source>(drop.name);
  const ConnectorClaim claim(ctx.state.services.connectors, source.id, ctx.watch.stop);
  edit_catalog(ctx, [&](catalog::Catalog& catalog) { remove_source(catalog, source.id, ctx.store().now()); });
  const std::string problem = ctx.state.services.connectors.slots().drop_unused(source.id, ctx.watch.stop);
  return status(fmt::format("{} successfully dropped.{}", drop.name.last(), clause(" ", problem)));
}

bind::Table list_sources(const StatementContext& ctx, const bind::Names& names, ObjectId within) {
  const catalog::Catalog& catalog = names.catalog();
  Listing rows(
      fmt::format("created_on:time name database_name schema_name type location tables slot {}", kConnectorColumns),
      kConnectorLagDigits);
  for (const Source* source : objects_within<Source>(names, within)) {
    std::vector<std::string> tables;
    for (const catalog::SourceTable& filled : source->tables) {
      const auto* table = catalog.get<catalog::Relation>(filled.id);
      if (table != nullptr && names.sees(*table)) tables.push_back(catalog.qualified_name(*table));
    }
    Cells cells = connector_cells(ctx, names, *source);
    cells.emplace_back("tables", join_text(tables, ", "));
    if (source->endpoint.system == sql::ExternalSystem::Postgres) cells.emplace_back("slot", source->token);
    rows.add(object_cells(catalog, *source), cells);
  }
  return rows.take();
}

bind::Table show_sources(const ShowRequest& request) {
  return list_sources(request.ctx, request.names, request.scope());
}

bind::Table describe_source(const DescribeRequest& request) {
  return list_sources(request.ctx, request.names, request.names.object<Source>(request.name).id);
}

std::string source_ddl(const DdlStyle& style, const catalog::AnyObject& object) {
  const auto& source = std::get<Source>(object);
  if (!style.names.access().owns(source)) return "";
  if (source.endpoint.system == sql::ExternalSystem::Iceberg)
    return fmt::format("create or replace iceberg table {}{};", style.name(source), endpoint_text(style, source));
  return fmt::format("create or replace source {} from {};", style.name(source), endpoint_text(style, source));
}

}  // namespace

constexpr Descriptor kSourceDescriptor{
    .privileges = Privileges{"MONITOR,OPERATE", ""},
    .runs_as_owner = true,
    .find = find_object<Source>,
    .authorize_create = authorize_connector_create,
    .create = create_source,
    .authorize_alter = authorize_connector_alter,
    .alter = alter_source,
    .drop = drop_source,
    .privilege_to_clone = nullptr,
    .may_copy = only_owner_may_copy,
    .clone = clone_unchanged,
    .show = show_sources,
    .describe = describe_source,
    .ddl_text = source_ddl,
};

}  // namespace firn::objects
