// Binds the items of FROM: tables, views, common tables and subqueries.

#include <fmt/core.h>

#include "base/error.h"
#include "base/overloaded.h"
#include "bind/accesses.h"
#include "bind/binder.h"
#include "bind/common_tables.h"
#include "bind/from/custom_sources.h"
#include "sql/error_table_name.h"
#include "sql/lexer.h"

namespace firn::bind {
namespace {

void qualify(NamedColumns& columns, const std::vector<std::string>& table) {
  for (NamedColumn& column : columns) column.table = table;
}

void qualify(NamedColumns& columns, const catalog::Catalog& catalog, const catalog::Relation& relation) {
  qualify(columns, {catalog.database_of(relation).name, catalog.schema_of(relation).name, relation.name});
}

Source bind_view_query(Binder& binder, const catalog::Relation& view) {
  if (view.as<catalog::View>()->suspended) {
    throw compilation_error(
        errc::kViewExpansion,
        fmt::format("Materialized View {} is invalid. It is suspended, until ALTER MATERIALIZED VIEW ... RESUME.",
                    view.name));
  }
  Source rows = bind_stored_query(binder, view);
  if (view.is_materialized()) rows.plan = binder.environment().materialized_rows(view, rows.plan);
  return rows;
}

Source expand_view(Binder& binder, const catalog::Relation& view, Location location) {
  Place& place = binder.place();
  std::vector<const catalog::Relation*> views = place.views;
  if (std::ranges::find(views, &view) != views.end()) {
    throw compilation_error(errc::kViewExpansion, fmt::format("View '{}' reads itself.", view.name));
  }
  views.push_back(&view);
  binder.depend_on(view);
  const bool outermost = place.views.empty();
  try {
    const Scoped inside(place.views, std::move(views));
    const auto expand = [&] { return bind_view_query(binder, view); };
    Source rows = view.is_secure() ? binder.expand_securely(view, expand) : expand();
    if (view.is_secure()) rows.plan = plan::barrier(rows.plan);
    qualify(rows.columns, place.names.catalog(), view);
    return rows;
  } catch (const Error& error) {
    if (!outermost || error.code() == errc::kCancelled) throw;
    throw compilation_error(errc::kViewExpansion,
                            fmt::format("Failure during expansion of view '{}': {}", view.name, error.what()),
                            location);
  }
}

Source information_view(Binder& binder, const sql::NamedTable& table) {
  if (table.at || table.changes) throw sql::unsupported("Time Travel on INFORMATION_SCHEMA", table.name.location);
  const Names& names = binder.place().names;
  const sql::Name home = container_of(container_of(table.name));
  const catalog::Database* database = names.is_system_database(home) ? nullptr : &names.database(home);
  Source rows = source_of(binder.environment().information_view(database != nullptr ? database->id : ObjectId{},
                                                                names.path().session, table.name));
  qualify(rows.columns,
          {database != nullptr ? database->name : kSystemDatabase, kInformationSchema, table.name.last()});
  return rows;
}

Source usage_view(Binder& binder, const sql::NamedTable& table) {
  if (table.at || table.changes) throw sql::unsupported("Time Travel on ACCOUNT_USAGE", table.name.location);
  Source rows = source_of(binder.environment().usage_view(binder.place().names, table.name));
  qualify(rows.columns, {kSystemDatabase, kAccountUsage, table.name.last()});
  return rows;
}

Source bind_named(Binder& binder, const sql::NamedTable& table) {
  Place& place = binder.place();
  const Scoped boundary(place.behind_boundary, place.behind_boundary || table.behind_boundary);
  if (const CommonTable* common = find_common_table(place.common_tables, table.name)) {
    if (table.at || table.changes) {
      throw compilation_error(errc::kMisplaced, "AT, BEFORE and CHANGES cannot be used on a common table expression.",
                              table.name.location);
    }
    Source rows = read_common_table(binder, *common);
    qualify(rows.columns, table.name.parts);
    return rows;
  }
  // A SQL function is inlined, and its body must mean the same wherever it is called.
  const bool is_custom = place.custom != nullptr && place.overloads.empty();
  if (is_custom && names_self(table.name)) return bind_self(binder, table);
  const bool in_use = table.name.parts.size() == 1 && place.names.path().schema == kInformationSchema;
  if (is_in_information_schema(table.name) || in_use) return information_view(binder, table);
  if (place.names.is_account_usage(container_of(table.name))) return usage_view(binder, table);
  const bool dual = table.name.parts.size() == 1 && table.name.last() == "DUAL";
  if (dual && (place.names.path().schema.empty() || place.names.find_relation(table.name) == nullptr)) {
    const plan::Column column = plan::Column::fresh({});
    return {plan::values({{plan::null_of({})}}, {column}), {{"COLUMN1", column, {"DUAL"}}}};
  }
  std::vector<std::string> common_names;
  for (const CommonTable* common = place.common_tables; common != nullptr; common = common->previous) {
    common_names.push_back(common->syntax->name.name);
  }
  const catalog::Relation& relation =
      place.names.relation(place.names.as_queried(table.name), "Object", std::move(common_names));
  if (table.name.parts.size() < (sql::names_error_table(table.name) ? 4 : 3))
    binder.note({Fragility::Kind::UnqualifiedName, table.name.location, relation.id});
  if (is_custom && table.changes) return bind_refresh_changes(binder, relation, table);
  Source rows = table.at || table.changes ? bind_history(binder, relation, table)
                                          : bind_relation(binder, relation, table.name.location);
  if (AccessRecorder* recorder = binder.access_recorder())
    recorder->read(place.names.catalog(), relation, rows.columns, !place.is_in_body());
  return rows;
}

/// Adds METADATA$IS_FROZEN. A refresh cannot read it, since rows become frozen without any change being recorded.
void add_frozen_flag(Binder& binder, const catalog::Relation& table, Source& rows) {
  const RowTest region = bind_frozen_region(binder.place().names.catalog(), table, table.fields);
  const plan::Assignment flag = plan::assign(region.over(plan_columns(rows.columns), binder.environment().clock()));
  rows.plan = plan::extend(rows.plan, {flag});
  for (const char* name : {"METADATA$IS_FROZEN", "METADATA$IS_IMMUTABLE"}) {
    rows.columns.push_back({.name = name, .column = flag.column, .hidden = true});
  }
}

}  // namespace

Source bind_table(Binder& binder, const sql::TableRef& table, const Scope* outer) {
  const Growth::Level level(binder.growth(), table.location);
  if (!std::holds_alternative<sql::Join>(table.node)) binder.growth().add_source(table.location);
  Source rows = std::visit(
      Overloaded{[&](const sql::NamedTable& named) { return bind_named(binder, named); },
                 [&](const sql::StageTable& stage) { return bind_stage(binder, stage); },
                 [&](const sql::DerivedTable& derived) { return bind_query(binder, *derived.query, outer); },
                 [&](const sql::TableFunction& function) { return bind_table_function(binder, function.call, outer); },
                 [&](const sql::Join& join) { return bind_join(binder, join, table.location, outer); },
                 [&](const sql::Pivot& pivot) { return bind_pivot(binder, pivot, outer); },
                 [&](const sql::Unpivot& unpivot) { return bind_unpivot(binder, unpivot, table.location, outer); }},
      table.node);
  apply_aliases(rows.columns, table);
  if (table.sample) rows.plan = bind_sample(binder, rows.plan, *table.sample);
  return rows;
}

Source bind_relation(Binder& binder, const catalog::Relation& relation, Location location) {
  return protect(binder, relation, bind_unprotected(binder, relation, location));
}

Source bind_unprotected(Binder& binder, const catalog::Relation& relation, Location location) {
  binder.place().names.access().require(relation, "SELECT");
  if (relation.kind() == catalog::RelationKind::View) return expand_view(binder, relation, location);
  if (relation.has_rows()) return scan_table(binder, relation, false);
  Source rows = bind_stream(binder, relation, location);
  qualify(rows.columns, binder.place().names.catalog(), relation);
  return rows;
}

Source scan_table(Binder& binder, const catalog::Relation& table, bool with_row_id) {
  const CustomSources* custom = binder.place().custom;
  if (custom == nullptr || &table != &custom->self) binder.depend_on(table);
  plan::Scan scan{.table = table.id,
                  .behind_boundary = binder.place().behind_boundary,
                  .is_of_policy = !binder.place().policies.empty()};
  plan::Columns columns;
  if (with_row_id) {
    scan.fields.push_back(kRowIdField);
    columns.push_back(plan::Column::fresh(Type::counter()));
  }
  Source rows;
  for (const catalog::Field& field : table.fields) {
    scan.fields.push_back(field.id);
    columns.push_back(plan::Column::fresh(field.type));
    rows.columns.push_back({field.name, columns.back()});
  }
  if (table.row_timestamp) {
    scan.fields.push_back(table.commit_time_field());
    binder.add_commit_time(columns.emplace_back(plan::Column::fresh(Type::timestamp_ltz())));
    rows.columns.push_back({.name = catalog::kCommitTimeColumn, .column = columns.back(), .hidden = true});
  }
  rows.plan = plan::make(std::move(scan), std::move(columns));
  if (table.kind() == catalog::RelationKind::DynamicTable && binder.environment().has_session()) {
    add_frozen_flag(binder, table, rows);
  }
  qualify(rows.columns, binder.place().names.catalog(), table);
  return rows;
}

void apply_aliases(NamedColumns& columns, const sql::TableRef& table) {
  if (!table.alias) return;
  std::erase_if(columns, [](const NamedColumn& column) { return column.needs_table; });
  qualify(columns, {*table.alias});
  apply_column_names(columns, table.column_aliases);
}

}  // namespace firn::bind
