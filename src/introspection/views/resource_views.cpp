#include "introspection/views/resource_views.h"

#include <algorithm>
#include <map>

#include "execution/flag_words.h"
#include "introspection/logs/storage_days.h"
#include "introspection/monitoring.h"
#include "introspection/query_history.h"
#include "sql/parser.h"
#include "types/convert.h"

namespace firn::introspection {

using namespace execution;

namespace {

/// Returns the quotient, scaled to nine decimals.
std::int64_t share_of(Duration time, std::chrono::seconds whole) { return time.count() * 1000 / whole.count(); }

Cells interval_cells(const catalog::Catalog& catalog, const std::string& warehouse, Instant start, Duration length) {
  return {{"START_TIME", start},
          {"END_TIME", start + length},
          {"WAREHOUSE_ID", id_if_any(catalog.find_warehouse(warehouse))},
          {"WAREHOUSE_NAME", warehouse}};
}

Cells metering_cells(const catalog::Catalog& catalog, const MeteredHour& hour) {
  // A credit is one hour.
  const std::int64_t used = share_of(hour.refresh_time + hour.query_time, std::chrono::hours(1));
  Cells cells = interval_cells(catalog, hour.warehouse, hour.start, std::chrono::hours(1));
  cells.insert(cells.end(), {{"CREDITS_USED", used},
                             {"CREDITS_USED_COMPUTE", used},
                             {"CREDITS_USED_CLOUD_SERVICES", 0},
                             {"CREDITS_ATTRIBUTED_COMPUTE_QUERIES", used},
                             {"REFRESH_COUNT", hour.refreshes},
                             {"REFRESH_SECONDS", share_of(hour.refresh_time, std::chrono::seconds(1))},
                             {"QUERY_COUNT", hour.queries},
                             {"QUERY_SECONDS", share_of(hour.query_time, std::chrono::seconds(1))}});
  return cells;
}

/// A range that ends with a date includes that whole day.
Instant end_of_range(const Value& argument, const std::string& time_zone) {
  const std::optional<Instant> end = instant_argument(argument);
  if (!end) return Instant::max();
  const bool is_date =
      wall_time(std::get<Int128>(argument), TypeKind::TimestampLtz, time_zone).time % kMicrosPerDay == 0;
  return is_date ? *end + std::chrono::days(1) : *end;
}

bind::Table metering_in_range(const SessionState& state, Meter& meter, const Row& args) {
  const std::optional<Instant> from = instant_argument(args[0]);
  if (!from) throw compilation_error(errc::kInvalidValue, "WAREHOUSE_METERING_HISTORY needs DATE_RANGE_START.");
  const Instant to = end_of_range(args[1], state.parameters.time_zone);
  const std::string name = is_null(args[2]) ? "" : sql::parse_name(std::get<std::string>(args[2])).last();
  const catalog::CatalogRef catalog = state.services.store.catalog();
  Listing rows(
      "START_TIME:time END_TIME:time WAREHOUSE_NAME CREDITS_USED:seconds CREDITS_USED_COMPUTE:seconds "
      "CREDITS_USED_CLOUD_SERVICES:seconds",
      kNanosecondScale);
  if (!state.names(*catalog, "SELECT").access().allows(account_of(*catalog), "MONITOR USAGE")) return rows.take();
  std::vector<MeteredHour> hours = meter.hours();
  std::ranges::stable_sort(hours, {}, &MeteredHour::warehouse);
  for (const MeteredHour& hour : hours) {
    if (hour.start + std::chrono::hours(1) > *from && hour.start < to && (name.empty() || hour.warehouse == name))
      rows.add(metering_cells(*catalog, hour));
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

}  // namespace

void list_warehouse_metering(const Subject& subject, Listing& rows) {
  for (const MeteredHour& hour : subject.logs.meter.hours()) rows.add(metering_cells(subject.catalog(), hour));
}

void list_warehouse_load(const Subject& subject, Listing& rows) {
  using Interval = std::chrono::duration<std::int64_t, std::ratio<300>>;
  std::map<std::pair<Instant, std::string>, Duration> running;
  for (const QueryRecord& query : logged_queries(subject.state, subject.logs.queries)) {
    if (query.warehouse.empty()) continue;
    const Instant end = query.start + query.elapsed;
    for (Instant from = std::chrono::floor<Interval>(query.start); from < end; from += Interval(1))
      running[{from, query.warehouse}] += std::min<Instant>(end, from + Interval(1)) - std::max(query.start, from);
  }
  for (const auto& [key, time] : running) {
    rows.add(interval_cells(subject.catalog(), key.second, key.first, Interval(1)),
             {{"AVG_RUNNING", share_of(time, Interval(1))}});
  }
}

void list_table_storage(const Subject& subject, Listing& rows) {
  for (const auto* objects : {&subject.catalog().objects(), &subject.catalog().dropped()}) {
    for (const auto& [id, object] : *objects) {
      const auto* table = std::get_if<catalog::Relation>(object.get());
      if (table == nullptr || !table->has_rows()) continue;
      const storage::TableSize size = subject.store().sizes().of(*table, subject.statement.watch());
      const bool dropped = table->dropped_on.has_value();
      rows.add(table_place_cells(subject.catalog(), *table),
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
                {"REFRESH_STATE_BYTES", subject.state.services.dynamic_tables.hidden_bytes(id)}});
    }
  }
}

void list_database_storage(const Subject& subject, Listing& rows) {
  for (const StorageDay& day : storage_days(subject.store())) {
    for (const DatabaseSize& size : day.databases) {
      const auto* database = subject.catalog().get_even_if_dropped<catalog::Database>(size.id);
      rows.add({{"USAGE_DATE", day.day.time_since_epoch() / std::chrono::days(1)},
                {"DATABASE_ID", raw(size.id)},
                {"DATABASE_NAME", size.name},
                {"DELETED", database != nullptr ? database->dropped_on : std::nullopt},
                value_cell("AVERAGE_DATABASE_BYTES", static_cast<double>(size.bytes)),
                value_cell("AVERAGE_FAILSAFE_BYTES", 0.0),
                value_cell("AVERAGE_HYBRID_TABLE_STORAGE_BYTES", 0.0)});
    }
  }
}

bind::TableFunction warehouse_metering_function(const SessionState& state, Meter& meter) {
  return {{{"DATE_RANGE_START", Type::timestamp_ltz()},
           {"DATE_RANGE_END", Type::timestamp_ltz()},
           {"WAREHOUSE_NAME", Type::varchar()}},
          [&](const Row& args) { return metering_in_range(state, meter, args); }};
}

}  // namespace firn::introspection
