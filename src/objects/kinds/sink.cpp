// Sinks as objects. connectors/ runs them.

#include "connectors/sink.h"

#include "catalog/sources.h"
#include "connectors/connectors.h"
#include "objects/clone.h"
#include "objects/connector_lifecycle.h"
#include "objects/connector_options.h"
#include "objects/grants/authorize.h"
#include "objects/lifecycle.h"
#include "objects/listings/describe.h"
#include "objects/listings/show.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::Sink;

Result create_sink(const StatementContext& ctx, const sql::Create& create) {
  const catalog::CatalogRef before = ctx.store().catalog();
  auto sink = new_connector<Sink>(ctx, *before, create);
  const Sink* replaced = connector_in_the_way(*before, sink, create);
  if (replaced != nullptr && create.if_not_exists) return already_exists(sink.name);
  const sql::Name& name = std::get<sql::ConnectorDefinition>(create.definition).table;
  const catalog::Relation& table = ctx.state.names(*before, "CREATE SINK").relation(name, "Table");
  if (!table.has_rows() || table.is_temporary() || table.is_hidden()) {
    throw compilation_error(errc::kWrongKind, "A sink reads a dynamic table, or a table that is not temporary.",
                            name.location);
  }
  sink.table = catalog::Reference::to(table);

  connectors::Connectors& all = ctx.state.services.connectors;
  const ConnectorClaim claim(all, sink.id, ctx.watch.stop);
  std::optional<ConnectorClaim> claim_on_replaced;
  if (replaced != nullptr) claim_on_replaced.emplace(all, replaced->id, ctx.watch.stop);
  connectors::start_sink(all.job_for(*before, sink, ctx.watch), sink);
  return add_object(ctx, create, sink);
}

Result alter_sink(const StatementContext& ctx, const sql::Alter& alter) {
  return alter_connector<Sink>(ctx, alter, "TABLE TOPIC KEY", [&](const catalog::Catalog& catalog, const Sink& sink) {
    connectors::start_sink(ctx.state.services.connectors.job_for(catalog, sink, ctx.watch), sink);
  });
}

Result drop_sink(const StatementContext& ctx, const sql::Drop& drop) {
  const catalog::CatalogRef before = ctx.store().catalog();
  const ConnectorClaim claim(ctx.state.services.connectors,
                             ctx.state.names(*before, "DROP SINK").object<Sink>(drop.name).id, ctx.watch.stop);
  return drop_object(ctx, drop);
}

/// Returns nothing if the table is gone, or the roles do not see it.
std::string table_of_sink(const bind::Names& names, const Sink& sink) {
  const auto* table = catalog::resolve<catalog::Relation>(names.catalog(), sink.table);
  return table != nullptr && names.sees(*table) ? names.catalog().qualified_name(*table) : "";
}

bind::Table list_sinks(const StatementContext& ctx, const bind::Names& names, ObjectId within) {
  Listing rows(
      fmt::format("created_on:time name database_name schema_name type location table_name {}", kConnectorColumns),
      kConnectorLagDigits);
  for (const Sink* sink : objects_within<Sink>(names, within)) {
    Cells cells = connector_cells(ctx, names, *sink);
    cells.emplace_back("table_name", unless_empty(table_of_sink(names, *sink)));
    rows.add(object_cells(names.catalog(), *sink), cells);
  }
  return rows.take();
}

bind::Table show_sinks(const ShowRequest& request) { return list_sinks(request.ctx, request.names, request.scope()); }

bind::Table describe_sink(const DescribeRequest& request) {
  return list_sinks(request.ctx, request.names, request.names.object<Sink>(request.name).id);
}

std::string sink_ddl(const DdlStyle& style, const catalog::AnyObject& object) {
  const auto& sink = std::get<Sink>(object);
  const std::string table = table_of_sink(style.names, sink);
  if (table.empty() || !style.names.access().owns(sink)) return "";
  return fmt::format("create or replace sink {} from {} into {};", style.name(sink), table, endpoint_text(style, sink));
}

}  // namespace

constexpr Descriptor kSinkDescriptor{
    .privileges = Privileges{"MONITOR,OPERATE", ""},
    .runs_as_owner = true,
    .find = find_object<Sink>,
    .authorize_create = authorize_connector_create,
    .create = create_sink,
    .authorize_alter = authorize_connector_alter,
    .alter = alter_sink,
    .drop = drop_sink,
    .privilege_to_clone = nullptr,
    .may_copy = only_owner_may_copy,
    .clone = clone_unchanged,
    .show = show_sinks,
    .describe = describe_sink,
    .ddl_text = sink_ddl,
};

}  // namespace firn::objects
