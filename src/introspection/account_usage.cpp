#include "introspection/account_usage.h"

#include <fmt/core.h>

#include <array>

#include "execution/flag_words.h"
#include "execution/listing.h"
#include "introspection/meter.h"
#include "introspection/named_view.h"
#include "introspection/query_history.h"
#include "introspection/refresh_history.h"

namespace firn::introspection {

using namespace execution;

namespace {

bind::Table warehouse_metering(const SessionState& state, UsageLogs& logs) {
  // Both are scaled to nine decimals. A credit is one hour.
  const auto credits = [](Duration time) { return time.count() * 1000 / 3600; };
  const auto seconds = [](Duration time) { return time.count() * 1000; };
  const catalog::CatalogRef catalog = state.services.store.catalog();
  Listing rows(
      "START_TIME:time END_TIME:time WAREHOUSE_ID:number WAREHOUSE_NAME CREDITS_USED:seconds "
      "CREDITS_USED_COMPUTE:seconds CREDITS_USED_CLOUD_SERVICES:seconds CREDITS_ATTRIBUTED_COMPUTE_QUERIES:seconds "
      "REFRESH_COUNT:number REFRESH_SECONDS:seconds QUERY_COUNT:number QUERY_SECONDS:seconds",
      9);
  for (const MeteredHour& hour : logs.meter.hours()) {
    const catalog::Warehouse* warehouse = catalog->find_warehouse(hour.warehouse);
    const std::int64_t used = credits(hour.refresh_time + hour.query_time);
    rows.add({{"START_TIME", hour.start},
              {"END_TIME", hour.start + std::chrono::hours(1)},
              {"WAREHOUSE_ID", warehouse != nullptr ? std::optional(raw(warehouse->id)) : std::nullopt},
              {"WAREHOUSE_NAME", hour.warehouse},
              {"CREDITS_USED", used},
              {"CREDITS_USED_COMPUTE", used},
              {"CREDITS_USED_CLOUD_SERVICES", 0},
              {"CREDITS_ATTRIBUTED_COMPUTE_QUERIES", used},
              {"REFRESH_COUNT", hour.refreshes},
              {"REFRESH_SECONDS", seconds(hour.refresh_time)},
              {"QUERY_COUNT", hour.queries},
              {"QUERY_SECONDS", seconds(hour.query_time)}});
  }
  return rows.take();
}

Cells table_place_cells(const catalog::Catalog& catalog, const catalog::Relation& table) {
  const auto* schema = catalog.get_even_if_dropped<catalog::Schema>(table.parent);
  const auto* database = schema != nullptr ? catalog.get_even_if_dropped<catalog::Database>(schema->parent) : nullptr;
  if (database == nullptr) return {};
  return {{"TABLE_SCHEMA_ID", raw(schema->id)},      {"TABLE_SCHEMA", schema->name},
          {"SCHEMA_CREATED", schema->created_on},    {"SCHEMA_DROPPED", schema->dropped_on},
          {"TABLE_CATALOG_ID", raw(database->id)},   {"TABLE_CATALOG", database->name},
          {"CATALOG_CREATED", database->created_on}, {"CATALOG_DROPPED", database->dropped_on}};
}

bind::Table table_storage(const SessionState& state, UsageLogs& /*logs*/) {
  const catalog::CatalogRef catalog = state.services.store.catalog();
  Listing rows(
      "ID:number TABLE_NAME TABLE_SCHEMA_ID:number TABLE_SCHEMA TABLE_CATALOG_ID:number TABLE_CATALOG "
      "CLONE_GROUP_ID:number IS_TRANSIENT ACTIVE_BYTES:number TIME_TRAVEL_BYTES:number FAILSAFE_BYTES:number "
      "RETAINED_FOR_CLONE_BYTES:number DELETED:boolean TABLE_CREATED:time TABLE_DROPPED:time "
      "TABLE_ENTERED_FAILSAFE:time "
      "SCHEMA_CREATED:time SCHEMA_DROPPED:time CATALOG_CREATED:time CATALOG_DROPPED:time COMMENT ROW_COUNT:number "
      "REFRESH_STATE_BYTES:number");
  for (const auto* objects : {&catalog->objects(), &catalog->dropped()}) {
    for (const auto& [id, object] : *objects) {
      const auto* table = std::get_if<catalog::Relation>(object.get());
      if (table == nullptr || !table->has_rows()) continue;
      const storage::TableSize size = state.services.store.size_of(id).value_or(storage::TableSize{});
      const bool dropped = table->dropped_on.has_value();
      rows.add(table_place_cells(*catalog, *table),
               {{"ID", raw(id)},
                {"TABLE_NAME", table->name},
                {"CLONE_GROUP_ID", raw(id)},
                {"IS_TRANSIENT", yes_no(table->transient || table->is_temporary())},
                {"ACTIVE_BYTES", dropped ? 0 : size.bytes},
                {"TIME_TRAVEL_BYTES", size.past_bytes + (dropped ? size.bytes : 0)},
                {"FAILSAFE_BYTES", 0},
                {"RETAINED_FOR_CLONE_BYTES", 0},
                {"DELETED", Flag{dropped}},
                {"TABLE_CREATED", table->created_on},
                {"TABLE_DROPPED", table->dropped_on},
                {"COMMENT", unless_empty(table->comment)},
                {"ROW_COUNT", size.rows},
                {"REFRESH_STATE_BYTES", state.services.dynamic_tables.hidden_bytes(id)}});
    }
  }
  return rows.take();
}

struct UsageView {
  std::string_view name;
  /// The role of the SNOWFLAKE database that may read the view.
  std::string_view reader;
  bind::Table (*rows)(const SessionState&, UsageLogs&);
};

constexpr auto kViews = std::to_array<UsageView>({
    {"DYNAMIC_TABLE_REFRESH_HISTORY", "USAGE_VIEWER",
     [](const SessionState& state, UsageLogs& /*logs*/) { return all_refreshes(state); }},
    {"QUERY_HISTORY", "GOVERNANCE_VIEWER",
     [](const SessionState& state, UsageLogs& logs) { return all_queries(state, logs.queries); }},
    {"TABLE_STORAGE_METRICS", "USAGE_VIEWER", table_storage},
    {"WAREHOUSE_METERING_HISTORY", "USAGE_VIEWER", warehouse_metering},
});

}  // namespace

bind::Table account_usage_view(const SessionState& state, UsageLogs& logs, const bind::Names& names,
                               const sql::Name& name) {
  const UsageView& view = view_named(kViews, bind::kAccountUsage, name);
  const catalog::Account& account = account_of(names.catalog());
  if (!names.access().allows(account, "IMPORTED PRIVILEGES") &&
      !names.access().allows(account, fmt::format("DATABASE ROLE SNOWFLAKE.{}", view.reader))) {
    throw compilation_error(
        errc::kNoSuchObject,
        fmt::format(
            "Schema 'SNOWFLAKE.ACCOUNT_USAGE' does not exist or not authorized.\nIt takes ACCOUNTADMIN, IMPORTED "
            "PRIVILEGES ON DATABASE SNOWFLAKE, or the DATABASE ROLE SNOWFLAKE.{}.",
            view.reader),
        name.location);
  }
  return view.rows(state, logs);
}

}  // namespace firn::introspection
