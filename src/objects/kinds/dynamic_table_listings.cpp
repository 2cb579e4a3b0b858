#include "objects/kinds/dynamic_table_listings.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/durations.h"
#include "base/words.h"
#include "execution/lookup.h"
#include "objects/listings/attachment_listings.h"
#include "objects/listings/relation_listings.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::Relation;
using catalog::RelationKind;

/// Returns AS and the query, or REFRESH USING and the statement.
std::string definition_text(const Relation& table, std::string_view gap) {
  const std::string& text = table.definition().query;
  return table.is_custom_incremental() ? fmt::format("refresh using ({0}{1}{0})", gap, text)
                                       : fmt::format("as{}{}", gap, text);
}

/// Returns the CREATE statement with the table's current name and options.
std::string dynamic_table_text(const Relation& table) {
  std::string columns;
  for (const catalog::Field& field : table.definition().declared) {
    columns += (columns.empty() ? "(" : ", ") + catalog::display_name(field.name);
    if (field.type.kind != TypeKind::Null) columns += " " + to_string(field.type);
  }
  const catalog::DynamicSettings& settings = table.dynamic();
  return fmt::format(
      "create or replace {}dynamic table {}{}{} {} refresh_mode = '{}' initialize = '{}' warehouse = {} {}",
      table.transient ? "transient " : "", catalog::display_name(table.name), columns, columns.empty() ? "" : ")",
      settings.is_scheduled() ? fmt::format("lag = '{}'", lag_text(settings)) : "scheduler = 'DISABLE'",
      name_of(settings.configured_mode), settings.initialize_on_create ? "ON_CREATE" : "ON_SCHEDULE",
      catalog::display_name(settings.warehouse), definition_text(table, " "));
}

Cells dynamic_cells(const StatementContext& ctx, const Relation& table) {
  const catalog::DynamicSettings& settings = table.dynamic();
  const char* scheduler = settings.is_scheduled() ? "ENABLE" : "DISABLE";
  return {{"target_lag", unless_empty(settings.is_scheduled() ? lag_text(settings) : "")},
          {"scheduler", unless_empty(settings.scheduler ? scheduler : "")},
          {"immutable_where", unless_empty(settings.frozen_where)},
          {"frozen_where", unless_empty(settings.frozen_where)},
          {"initialization_warehouse", unless_empty(settings.initialization_warehouse)},
          {"backfill_from", unless_empty(settings.backfill_name)},
          {"refresh_mode", name_of(settings.mode)},
          {"refresh_mode_reason", unless_empty(settings.mode_reason)},
          {"warehouse", settings.warehouse},
          {"text", dynamic_table_text(table)},
          {"scheduling_state", settings.suspended == catalog::SuspendReason::None ? "ACTIVE" : "SUSPENDED"},
          {"last_suspended_on", settings.suspended_on},
          {"is_clone", true_false(settings.is_clone)},
          {"is_replica", "false"},
          {"is_iceberg", "false"},
          {"data_timestamp", ctx.dynamic_tables().status(table.id).data_timestamp},
          {"configured_refresh_mode", name_of(settings.configured_mode)}};
}

Cells shown_dynamic_cells(const ShowRequest& request, const Relation& table) {
  const bind::Names& names = request.names;
  Cells cells = dynamic_cells(request.ctx, table);
  if (names.access().allows(table, "MONITOR") || names.access().has_role(catalog::kAccountAdmin)) return cells;
  for (Cell& cell : cells) {
    if (is_one_of(cell.column, "text warehouse scheduling_state last_suspended_on")) cell.value = {};
  }
  return cells;
}

}  // namespace

bind::Table show_dynamic_tables(const ShowRequest& request) {
  Listing rows = request.listing(
      "created_on:time name database_name schema_name cluster_by rows:number bytes:number owner target_lag "
      "refresh_mode "
      "refresh_mode_reason warehouse comment text automatic_clustering scheduling_state last_suspended_on:time "
      "is_clone "
      "is_replica is_iceberg data_timestamp:time owner_role_type execute_as_user secondary_role_names "
      "insert_only_inputs "
      "immutable_where initialization_warehouse backfill_from scheduler frozen_where configured_refresh_mode");
  for (const Relation* relation : relations_in_scope(request)) {
    if (relation->kind() == RelationKind::DynamicTable)
      rows.add(relation_cells(request, *relation), shown_dynamic_cells(request, *relation));
  }
  return rows.take();
}

bind::Table describe_dynamic_table(const DescribeRequest& request) {
  return describe_columns(request, relation_of_kind(request.names, request.name, sql::ObjectKind::DynamicTable));
}

std::string dynamic_table_ddl(const DdlStyle& style, const catalog::AnyObject& object) {
  const auto& table = std::get<Relation>(object);
  if (!style.names.access().allows(table, "MONITOR")) return "";
  const catalog::DynamicSettings& settings = table.dynamic();
  const std::string& first = settings.initialization_warehouse;
  return fmt::format(
      "create or replace {}dynamic table {}{} {} refresh_mode = {} initialize = {} warehouse = {}{}{}{}{}{}{}\n {};",
      table.transient ? "transient " : "", style.name(table), column_list(style.names, table),
      settings.is_scheduled() ? "target_lag = " + string_literal(lag_text(settings)) : "scheduler = DISABLE",
      name_of(settings.configured_mode), settings.initialize_on_create ? "ON_CREATE" : "ON_SCHEDULE",
      catalog::display_name(settings.warehouse),
      clause(" initialization_warehouse = ", first.empty() ? "" : catalog::display_name(first)), cluster_clause(table),
      clause(" frozen where (", settings.frozen_where, ")"), literal_clause(" COMMENT=", table.comment),
      table.row_timestamp ? " row_timestamp = TRUE" : "", attachments_text(style.names, table),
      definition_text(table, "\n"));
}

std::string lag_text(const catalog::DynamicSettings& settings) {
  return settings.target_lag ? duration_text(*settings.target_lag) : "DOWNSTREAM";
}

}  // namespace firn::objects
