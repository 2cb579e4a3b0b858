#include <fmt/core.h>

#include "access/checks.h"
#include "base/durations.h"
#include "base/join.h"
#include "base/words.h"
#include "bind/text_match.h"
#include "execution/flag_words.h"
#include "execution/listing.h"
#include "execution/options.h"
#include "execution/statement_context.h"
#include "ingest/copy_into.h"
#include "objects/ddl_text.h"
#include "objects/kinds/function.h"
#include "objects/kinds/integration.h"
#include "objects/schema_objects.h"
#include "sql/lexer.h"
#include "types/value_text.h"

namespace firn::session {
namespace {

using catalog::Relation;
using catalog::RelationKind;
using ListingKind = sql::Show::Listing;
using Scope = sql::Show::Scope;

constexpr std::string_view kTerse = "created_on:time name kind database_name schema_name";
constexpr std::string_view kDatabases =
    "created_on:time name is_default is_current origin owner comment options retention_time kind owner_role_type";
constexpr std::string_view kSchemas =
    "created_on:time name is_default is_current database_name owner comment options retention_time owner_role_type";
constexpr std::string_view kWarehouses =
    "name state type size min_cluster_count:number max_cluster_count:number started_clusters:number running:number "
    "queued:number is_default is_current auto_suspend:number auto_resume available provisioning quiescing other "
    "created_on:time resumed_on:time updated_on:time owner comment enable_query_acceleration "
    "query_acceleration_max_scale_factor:number resource_monitor actives:number pendings:number failed:number "
    "suspended:number uuid scaling_policy owner_role_type resource_constraint generation query_throughput_multiplier "
    "max_query_performance_level disabled_reasons tables max_concurrency_level:number";
constexpr std::string_view kTables =
    "created_on:time name database_name schema_name kind comment cluster_by rows:number bytes:number owner "
    "retention_time automatic_clustering change_tracking search_optimization search_optimization_progress:number "
    "search_optimization_bytes:number is_external enable_schema_evolution owner_role_type is_event is_hybrid "
    "is_iceberg "
    "is_dynamic is_immutable is_interactive row_timestamp error_logging";
constexpr std::string_view kViews =
    "created_on:time name reserved database_name schema_name owner comment text is_secure is_materialized "
    "owner_role_type change_tracking";
constexpr std::string_view kObjects =
    "created_on:time name database_name schema_name kind comment cluster_by rows:number bytes:number owner "
    "retention_time owner_role_type is_hybrid is_dynamic is_iceberg is_interactive";
constexpr std::string_view kDynamicTables =
    "created_on:time name database_name schema_name cluster_by rows:number bytes:number owner target_lag refresh_mode "
    "refresh_mode_reason warehouse comment text automatic_clustering scheduling_state last_suspended_on:time is_clone "
    "is_replica is_iceberg data_timestamp:time owner_role_type execute_as_user secondary_role_names insert_only_inputs "
    "immutable_where initialization_warehouse backfill_from scheduler frozen_where configured_refresh_mode";

constexpr std::string_view kIndexes =
    "created_on:time name is_unique columns included_columns table database_name schema_name owner owner_role_type";
constexpr std::string_view kProcedures =
    "created_on:time name schema_name is_builtin is_aggregate is_ansi min_num_arguments:number "
    "max_num_arguments:number arguments description catalog_name is_table_function valid_for_clustering is_secure";

template <class Container>
Cells container_cells(const Container& container, bool current) {
  std::vector<std::string> options;
  if (container.transient) options.emplace_back("TRANSIENT");
  if constexpr (std::is_same_v<Container, catalog::Schema>) {
    if (container.managed) options.emplace_back("MANAGED ACCESS");
  }
  Cells cells = object_cells(container);
  cells.insert(cells.end(), {{"is_default", "N"},
                             {"is_current", y_n(current)},
                             {"options", join_text(options, ", ")},
                             {"retention_time", std::to_string(container.retention_days)}});
  return cells;
}

const char* table_kind(const Relation& table) {
  if (table.is_temporary()) return "TEMPORARY";
  return table.transient ? "TRANSIENT" : "TABLE";
}

/// The CREATE statement with today's name and options.
std::string dynamic_table_text(const Relation& table) {
  std::string columns;
  for (const catalog::Field& field : table.definition.declared) {
    columns += (columns.empty() ? "(" : ", ") + catalog::display_name(field.name);
    if (field.type.kind != TypeKind::Null) columns += " " + to_string(field.type);
  }
  const catalog::DynamicSettings& settings = table.dynamic;
  return fmt::format(
      "create or replace {}dynamic table {}{}{} {} refresh_mode = '{}' initialize = '{}' warehouse = {} as {}",
      table.transient ? "transient " : "", catalog::display_name(table.name), columns, columns.empty() ? "" : ")",
      settings.is_scheduled() ? fmt::format("lag = '{}'", lag_text(settings)) : "scheduler = 'DISABLE'",
      name_of(settings.configured_mode), settings.initialize_on_create ? "ON_CREATE" : "ON_SCHEDULE",
      catalog::display_name(settings.warehouse), table.definition.query);
}

class Lister {
 public:
  Lister(const Run& run, const sql::Show& show)
      : run_(run), show_(show), catalog_(run.store().catalog()), names_(run.state.names(*catalog_, "SHOW")) {}

  [[nodiscard]] bind::Table list() const {
    switch (show_.listing) {
      case ListingKind::Databases:
        return databases();
      case ListingKind::Schemas:
        return schemas();
      case ListingKind::Warehouses:
        return warehouses();
      case ListingKind::Tables:
        return relations(kTables);
      case ListingKind::Views:
        return relations(kViews);
      case ListingKind::Objects:
        return relations(kObjects);
      case ListingKind::DynamicTables:
        return relations(kDynamicTables);
      case ListingKind::Columns:
        return list_columns(*catalog_, relations_in_scope());
      case ListingKind::Parameters:
        return run_.state.parameters.listing(show_.scope == Scope::Account);
      case ListingKind::Variables:
        return variables();

      case ListingKind::Roles:
        return list_roles(run_, names_);
      case ListingKind::Integrations:
        return list_integrations(names_);
      case ListingKind::Users:
        return list_users(run_, names_);
      case ListingKind::Streams:
        return list_streams(run_, names_, scope());
      case ListingKind::Tasks:
        return list_tasks(names_, scope());
      case ListingKind::PrimaryKeys:
        return list_keys(*catalog_, relations_in_scope(), catalog::Key::Kind::Primary);
      case ListingKind::UniqueKeys:
        return list_keys(*catalog_, relations_in_scope(), catalog::Key::Kind::Unique);

      case ListingKind::ImportedKeys:
        return list_foreign_keys(names_, relations_in_scope(), objects_within<Relation>(names_, {}));
      case ListingKind::ExportedKeys:
        return list_foreign_keys(names_, objects_within<Relation>(names_, {}), relations_in_scope());
      case ListingKind::Indexes:
      case ListingKind::Procedures:
        // Firn has neither, and tools ask.
        std::ignore = scope();
        return Listing(show_.listing == ListingKind::Indexes ? kIndexes : kProcedures).take();

      case ListingKind::Stages:
        return list_stages(names_, scope());
      case ListingKind::FileFormats:
        return list_file_formats(names_, scope());

      case ListingKind::Sequences:
        return list_sequences(run_, names_, scope());
      case ListingKind::Functions:
      case ListingKind::UserFunctions:
        return list_functions(names_, scope(), show_.listing == ListingKind::Functions);
    }
    throw sql::unsupported(run_.text, {});
  }

  /// SHOW ... HISTORY: a last column, and a row for each dropped object that can be restored.
  void add_dropped(bind::Table& table) const {
    const ObjectId within = show_.listing == ListingKind::Databases ? ObjectId{} : scope();
    table.names.emplace_back("dropped_on");
    table.types.push_back(Type::timestamp_ltz());
    for (Row& row : table.rows) row.emplace_back();
    for (const auto& [id, object] : catalog_->dropped()) {
      const catalog::Object& base = base_of(*object);
      const auto* schema = catalog_->get<catalog::Schema>(base.parent);
      const auto* database = catalog_->get<catalog::Database>(schema != nullptr ? schema->parent : base.parent);
      const bool listed = show_.listing == ListingKind::Databases
                              ? std::holds_alternative<catalog::Database>(*object)
                              : database != nullptr && (show_.listing == ListingKind::Tables) == (schema != nullptr);
      const bool inside =
          within == ObjectId{} || within == base.parent || (database != nullptr && within == database->id);
      if (!listed || !inside || kind_of(*object) == "VIEW" || !names_.sees(base) ||
          catalog_->kept_until(base) <= run_.store().now())
        continue;
      Cells cells = object_cells(base);
      cells.emplace_back("dropped_on", base.dropped_on);
      if (database != nullptr) cells.emplace_back("database_name", database->name);
      if (schema != nullptr) cells.emplace_back("schema_name", schema->name);
      Listing rows(std::move(table));
      rows.add(std::move(cells));
      table = rows.take();
    }
  }

 private:
  template <class Object>
  [[nodiscard]] std::vector<const Object*> by_name() const {
    auto objects = names_.all<Object>();
    std::ranges::stable_sort(objects, {}, [](const Object* object) -> const std::string& { return object->name; });
    return objects;
  }

  /// The object whose contents are listed; zero for everything.
  [[nodiscard]] ObjectId scope() const {
    const sql::Name& name = show_.scope_name;
    const bool schemas = show_.listing == ListingKind::Schemas;
    switch (show_.scope) {
      case Scope::Account:
        return {};
      case Scope::Database:
        return names_.database(name).id;
      case Scope::Schema:
        return names_.schema(name).id;
      case Scope::Relation:
        return names_.relation(name, "Table").id;
      case Scope::Any: {
        const bool database =
            schemas || (name.parts.size() == 1 && catalog_->find_database(name.last()) != nullptr &&
                        (names_.path().database.empty() || is_missing(names_, name, sql::ObjectKind::Schema)));
        return database ? names_.database(name).id : names_.schema(name).id;
      }
      case Scope::Default:
        break;
    }
    if (names_.path().database.empty()) return {};
    const bool whole_database = schemas || show_.listing == ListingKind::DynamicTables || names_.path().schema.empty();
    return whole_database ? names_.database({}).id : names_.schema({}).id;
  }

  [[nodiscard]] bind::Table databases() const {
    Listing rows(show_.terse ? kTerse : kDatabases);
    for (const auto* database : by_name<catalog::Database>()) {
      rows.add(container_cells(*database, database->name == names_.path().database),
               {{"origin", ""}, {"kind", "STANDARD"}});
    }
    return rows.take();
  }

  [[nodiscard]] bind::Table schemas() const {
    const ObjectId within = scope();
    Listing rows(show_.terse ? kTerse : kSchemas);
    for (const auto* database : by_name<catalog::Database>()) {
      if (within != ObjectId{} && within != database->id) continue;
      for (const auto* schema : by_name<catalog::Schema>()) {
        if (schema->parent != database->id) continue;
        const bool current = database->name == names_.path().database && schema->name == names_.path().schema;
        rows.add(container_cells(*schema, current), {{"database_name", database->name}});
      }
    }
    return rows.take();
  }

  [[nodiscard]] bind::Table warehouses() const {
    Listing rows(kWarehouses);
    for (const auto* warehouse : by_name<catalog::Warehouse>()) {
      const refresh::WarehouseState state = run_.dynamic_tables().warehouse_state(*warehouse);
      const int idle = warehouse->auto_suspend_seconds;
      rows.add(object_cells(*warehouse), {{"state", state.started ? "STARTED" : "SUSPENDED"},
                                          {"type", "STANDARD"},
                                          {"size", warehouse->size},
                                          {"min_cluster_count", 1},
                                          {"max_cluster_count", 1},
                                          {"started_clusters", state.started ? 1 : 0},
                                          {"running", state.running},
                                          {"queued", state.queued},
                                          {"is_default", y_n(warehouse->name == kDefaultWarehouse)},
                                          {"is_current", y_n(warehouse->name == run_.state.context.warehouse)},
                                          {"auto_suspend", idle > 0 ? std::optional(idle) : std::nullopt},
                                          {"auto_resume", true_false(warehouse->auto_resume)},
                                          {"resumed_on", state.resumed_on},
                                          {"updated_on", warehouse->updated_on},
                                          {"enable_query_acceleration", "false"},
                                          {"resource_monitor", "null"},
                                          {"uuid", std::to_string(raw(warehouse->id))},
                                          {"scaling_policy", "STANDARD"},
                                          {"max_concurrency_level", warehouse->max_concurrency}});
    }
    return rows.take();
  }

  [[nodiscard]] bool is_listed(const Relation& relation) const {
    if (relation.kind == RelationKind::Stream) return false;
    if (show_.listing == ListingKind::Tables) return relation.kind != RelationKind::View;
    if (show_.listing == ListingKind::Views) return relation.kind == RelationKind::View;
    return show_.listing != ListingKind::DynamicTables || relation.kind == RelationKind::DynamicTable;
  }

  [[nodiscard]] std::vector<const Relation*> relations_in_scope() const {
    auto relations = objects_within<Relation>(names_, scope());
    std::erase_if(relations, [&](const Relation* relation) { return !is_listed(*relation); });
    return relations;
  }

  [[nodiscard]] Cells relation_cells(const Relation& relation) const {
    const bool view = relation.kind == RelationKind::View;
    const storage::TableSize size =
        view ? storage::TableSize{} : run_.store().size_of(relation.id).value_or(storage::TableSize{});
    const char* broad_kind = view ? "VIEW" : "TABLE";
    Cells cells = object_cells(*catalog_, relation);
    cells.insert(cells.end(),
                 {{"kind", show_.listing == ListingKind::Tables ? table_kind(relation) : broad_kind},
                  {"cluster_by", relation.cluster_by},
                  {"rows", size.rows},
                  {"bytes", size.bytes},
                  {"retention_time", std::to_string(relation.retention_days)},
                  {"change_tracking", relation.change_tracking ? "ON" : "OFF"},
                  {"is_dynamic", y_n(relation.kind == RelationKind::DynamicTable)},
                  {"reserved", ""},
                  {"text", relation.secure && !names_.access().owns(relation) ? "" : relation.definition.statement},
                  {"is_secure", true_false(relation.secure)},
                  {"is_materialized", "false"}});
    for (const char* column : {"automatic_clustering", "search_optimization", "row_timestamp", "error_logging"}) {
      cells.emplace_back(column, "OFF");
    }
    for (const char* column : {"is_external", "enable_schema_evolution", "is_event", "is_hybrid", "is_iceberg",
                               "is_immutable", "is_interactive"}) {
      cells.emplace_back(column, "N");
    }
    return cells;
  }

  [[nodiscard]] Cells dynamic_cells(const Relation& table) const {
    const catalog::DynamicSettings& settings = table.dynamic;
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
            {"data_timestamp", run_.dynamic_tables().status(table.id).data_timestamp},
            {"configured_refresh_mode", name_of(settings.configured_mode)}};
  }

  [[nodiscard]] Cells shown_dynamic_cells(const Relation& table) const {
    Cells cells = dynamic_cells(table);
    if (names_.access().allows(table, "MONITOR") || names_.access().has_role(catalog::kAccountAdmin)) return cells;
    for (Cell& cell : cells) {
      if (is_one_of(cell.column, "text warehouse scheduling_state last_suspended_on")) cell.value = {};
    }
    return cells;
  }

  [[nodiscard]] bind::Table relations(std::string_view columns) const {
    Listing rows(show_.terse ? kTerse : columns);
    for (const Relation* relation : relations_in_scope()) {
      rows.add(relation_cells(*relation),
               show_.listing == ListingKind::DynamicTables ? shown_dynamic_cells(*relation) : Cells{});
    }
    return rows.take();
  }

  [[nodiscard]] bind::Table variables() const {
    Listing rows("session_id:number created_on:time updated_on:time name value type comment");
    for (const auto& [name, variable] : run_.state.variables) {
      const std::string text = value_text(variable.value, variable.type, run_.state.parameters.time_zone);
      rows.add({{"session_id", raw(run_.state.id)},
                {"created_on", variable.created_on},
                {"updated_on", variable.updated_on},
                {"name", name},
                {"value", is_null(variable.value) ? std::nullopt : std::optional(text)},
                {"type", to_string(variable.type)},
                {"comment", ""}});
    }
    return rows.take();
  }

  const Run& run_;
  const sql::Show& show_;
  catalog::CatalogRef catalog_;
  bind::Names names_;
};

/// LIKE, STARTS WITH and LIMIT.
void narrow(bind::Table& table, const sql::Show& show) {
  const auto is_name = [](const std::string& column) {
    return column == "name" || column == "key" || column == "column_name" || column == "fk_name";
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

Result execute(const Run& run, const sql::Show& show) {
  try {
    bind::Table table = Lister(run, show).list();
    if (show.history) Lister(run, show).add_dropped(table);
    narrow(table, show);
    return result_of(std::move(table));
  } catch (const Error& error) {
    if (show.scope == Scope::Relation) throw;
    throw no_such_container(error);
  }
}

}  // namespace firn::session
