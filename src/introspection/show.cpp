#include "introspection/show.h"

#include <algorithm>

#include "base/overloaded.h"
#include "bind/text_match.h"
#include "catalog/sources.h"
#include "execution/lookup.h"
#include "introspection/built_in_catalog.h"
#include "introspection/column_listings.h"
#include "introspection/object_parameters.h"
#include "introspection/sessions.h"
#include "objects/descriptor.h"
#include "objects/kinds/routine.h"
#include "objects/listings/foreign_keys.h"
#include "objects/listings/relation_listings.h"
#include "objects/listings/show.h"
#include "types/value_text.h"

namespace firn::introspection {

using namespace execution;

namespace {

constexpr std::string_view kObjects =
    "created_on:time name database_name schema_name kind comment cluster_by rows:number bytes:number owner "
    "retention_time owner_role_type is_hybrid is_dynamic is_iceberg is_interactive";
constexpr std::string_view kIndexes =
    "created_on:time name is_unique columns included_columns table database_name schema_name owner owner_role_type";
bind::Table list_variables(const SessionState& state) {
  Listing rows("session_id:number created_on:time updated_on:time name value type comment");
  for (const auto& [name, variable] : state.variables) {
    const std::string text = value_text(variable.value, variable.type, state.parameters.time_zone);
    rows.add({{"session_id", raw(state.id)},
              {"created_on", variable.created_on},
              {"updated_on", variable.updated_on},
              {"name", name},
              {"value", is_null(variable.value) ? std::nullopt : std::optional(text)},
              {"type", to_string(variable.type)},
              {"comment", ""}});
  }
  return rows.take();
}

bind::Table list_relations(const objects::ShowRequest& request) {
  Listing rows = request.listing(kObjects);
  for (const catalog::Relation* relation : objects::relations_in_scope(request))
    rows.add(objects::relation_cells(request, *relation));
  return rows.take();
}

bind::Table list_iceberg_tables(const objects::ShowRequest& request) {
  Listing rows = request.listing(
      "created_on:time name database_name schema_name owner external_volume_name catalog_name iceberg_table_type "
      "catalog_table_name catalog_namespace base_location can_write_metadata comment owner_role_type");
  for (const catalog::Relation* table : objects::relations_in_scope(request)) {
    const catalog::Source* source = iceberg_source_of(request.names.catalog(), *table);
    if (source == nullptr) continue;
    const catalog::Endpoint& lake = source->endpoint;
    rows.add(objects::object_cells(request.names.catalog(), *table),
             {{"external_volume_name", unless_empty(lake.option("EXTERNAL_VOLUME"))},
              {"catalog_name", unless_empty(lake.option("CATALOG"))},
              {"iceberg_table_type", "UNMANAGED"},
              {"catalog_table_name", lake.option("CATALOG_TABLE_NAME")},
              {"catalog_namespace", lake.option("CATALOG_NAMESPACE")},
              {"can_write_metadata", "N"}});
  }
  return rows.take();
}

/// Returns no rows, with Snowflake's columns for the kinds that scripts often ask about.
bind::Table list_lacking_kind(const objects::ShowRequest& request) {
  constexpr auto kColumns = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"INTEGRATIONS", "name type category enabled comment created_on:time"},
      {"NETWORK POLICIES",
       "created_on:time name comment entries_in_allowed_ip_list:number entries_in_blocked_ip_list:number "
       "entries_in_allowed_network_rules:number entries_in_blocked_network_rules:number"},
      {"NETWORK RULES",
       "created_on:time name database_name schema_name owner comment type mode entries_in_valuelist:number "
       "owner_role_type"},
      {"SHARES", "created_on:time kind owner_account name database_name to owner comment listing_global_name"},
  });
  if (request.show.scope != sql::Show::Scope::Default) std::ignore = request.scope();
  for (const auto& [kind, columns] : kColumns) {
    if (request.show.lacking.ends_with(kind)) return Listing(columns).take();
  }
  return Listing("created_on:time name kind database_name schema_name owner comment owner_role_type").take();
}

bind::Table other_listing(const objects::ShowRequest& request, sql::Show::Listing listing) {
  using Kind = sql::Show::Listing;
  const auto& [ctx, names, show] = request;
  switch (listing) {
    case Kind::Objects:
      return list_relations(request);
    case Kind::Columns:
      return list_columns(names.catalog(), objects::relations_in_scope(request));
    case Kind::LackingKind:
      return list_lacking_kind(request);
    case Kind::Parameters:
      if (show.holder) return list_object_parameters(request);
      return ctx.state.parameters.listing(show.scope == sql::Show::Scope::Account);
    case Kind::Variables:
      return list_variables(ctx.state);
    case Kind::IcebergTables:
      return list_iceberg_tables(request);
    case Kind::Transactions:
      return list_transactions(ctx.state, names, show.scope == sql::Show::Scope::Account);
    case Kind::Locks:
      return list_locks(ctx.state, names, show.scope == sql::Show::Scope::Account);
    case Kind::PrimaryKeys:
      return list_keys(names.catalog(), objects::relations_in_scope(request), catalog::Key::Kind::Primary);
    case Kind::UniqueKeys:
      return list_keys(names.catalog(), objects::relations_in_scope(request), catalog::Key::Kind::Unique,
                       ctx.dynamic_tables().graph().get());
    case Kind::ImportedKeys:
      return objects::list_foreign_keys(names, objects::relations_in_scope(request),
                                        objects::objects_within<catalog::Relation>(names, {}));
    case Kind::ExportedKeys:
      return objects::list_foreign_keys(names, objects::objects_within<catalog::Relation>(names, {}),
                                        objects::relations_in_scope(request));
    case Kind::UserFunctions:
      return objects::list_functions(names, request.scope(), false);
    case Kind::UserProcedures:
      return objects::descriptor_of(sql::ObjectKind::Procedure).show(request);
    case Kind::Indexes:
      break;
  }
  // Firn has no indexes to declare, but tools ask for them.
  std::ignore = request.scope();
  return Listing(kIndexes).take();
}

/// Applies LIKE, STARTS WITH and LIMIT.
void narrow(bind::Table& table, const sql::Show& show) {
  const auto is_name = [](const std::string& column) {
    return column == "name" || column == "key" || column == "column_name" || column == "fk_name" ||
           column == "resource";
  };
  const auto index = static_cast<std::size_t>(std::ranges::find_if(table.names, is_name) - table.names.begin());
  std::erase_if(table.rows, [&](const Row& row) {
    const auto& name = std::get<std::string>(row.at(index));
    return (show.like && !bind::name_is_like(name, *show.like)) || !name.starts_with(show.starts_with) ||
           (show.from && name <= *show.from);
  });
  if (show.limit && table.rows.size() > *show.limit) table.rows.resize(*show.limit);
}

}  // namespace

Result execute(const StatementContext& ctx, const sql::Show& show) {
  const catalog::CatalogRef catalog = catalog_to_show(ctx.state, show);
  const bind::Names names = ctx.state.names(*catalog, "SHOW");
  const objects::ShowRequest request{ctx, names, show};
  try {
    bind::Table table =
        std::visit(Overloaded{[&](sql::ObjectKind kind) { return objects::descriptor_of(kind).show(request); },
                              [&](sql::Show::Listing listing) { return other_listing(request, listing); }},
                   show.subject);
    if (show.history) objects::add_dropped(request, table);
    narrow(table, show);
    return result_of(std::move(table));
  } catch (const Error& error) {
    if (show.scope == sql::Show::Scope::Relation) throw;
    throw no_such_container(error);
  }
}

}  // namespace firn::introspection
