// What CREATE, DROP and ALTER do alike for every kind of object.

#include <fmt/core.h>

#include <set>

#include "access/checks.h"
#include "base/error.h"
#include "base/strings.h"
#include "execution/options.h"
#include "execution/statement_context.h"
#include "ingest/copy_into.h"
#include "objects/kinds/function.h"
#include "objects/kinds/integration.h"

namespace firn::session {
namespace {

using catalog::RelationKind;
using sql::ObjectKind;

bind::Names names_for(const Run& run, const catalog::Catalog& catalog, std::string_view verb, ObjectKind kind) {
  return run.state.names(catalog, fmt::format("{} {}", verb, sql::keyword_of(kind)));
}

/// What is in use may have been dropped. A dropped schema gives way to PUBLIC.
void leave_dropped(Context& context, const catalog::Catalog& catalog) {
  if (catalog.find_warehouse(context.warehouse) == nullptr) context.warehouse.clear();
  const auto* database = catalog.find_database(context.database);
  if (database == nullptr) {
    context.database.clear();
    context.schema.clear();
  } else if (catalog.find_schema(database->id, context.schema) == nullptr) {
    context.schema = catalog.find_schema(database->id, kDefaultSchema) != nullptr ? kDefaultSchema : "";
  }
}

void check_distinct_options(const sql::Options& options) {
  std::set<std::string_view> names;
  for (const sql::Option& option : options) {
    if (names.insert(option.name).second) continue;
    throw compilation_error(errc::kInvalidValue, fmt::format("duplicate property '{}'", option.name), option.location);
  }
}

}  // namespace

Result execute(const Run& run, const sql::Create& create) {
  check_distinct_options(create.options);
  commit_open(run.state);
  if (create.clone) return create_clone(run, create);
  switch (create.kind) {
    case ObjectKind::Stream:
      return create_stream(run, create);
    case ObjectKind::Task:
      return create_task(run, create);
    case ObjectKind::Role:
      return create_role(run, create);
    case ObjectKind::User:
      return create_user(run, create);
    case ObjectKind::Integration:
      return create_integration(run, create);
    case ObjectKind::Database:
      return create_database(run, create);
    case ObjectKind::Schema:
      return create_schema(run, create);
    case ObjectKind::Warehouse:
      return create_warehouse(run, create);
    case ObjectKind::View:
      return create_view(run, create);
    case ObjectKind::DynamicTable:
      return create_dynamic_table(run, create);
    case ObjectKind::Stage:
      return create_stage(run, create);
    case ObjectKind::FileFormat:
      return create_file_format(run, create);
    case ObjectKind::Sequence:
      return create_sequence(run, create);
    case ObjectKind::Function:
      return create_function(run, create);
    default:
      return create_table(run, create.template_query ? with_template_columns(run, create) : create);
  }
}

Result execute(const Run& run, const sql::Drop& drop) {
  commit_open(run.state);
  if (drop.kind == ObjectKind::Function) return drop_function(run, drop);
  const catalog::CatalogRef before = run.store().catalog();
  const bind::Names names = names_for(run, *before, "DROP", drop.kind);
  if (drop.of_lacking_kind || (drop.if_exists && is_missing(names, drop.name, drop.kind))) {
    return status(fmt::format("Drop statement executed successfully ({} already dropped).", drop.name.last()));
  }
  if (drop.kind == ObjectKind::User) return drop_user(run, drop.name);
  const auto erase = [&](catalog::Catalog& catalog) {
    const bind::Names latest = names_for(run, catalog, "DROP", drop.kind);
    const catalog::Object& object = object_of_kind(latest, drop.name, drop.kind);
    const ObjectId id = object.id;
    if (drop.restrict) require_unreferenced(latest, object);
    if (drop.kind == ObjectKind::Role) release_role(run, catalog, drop.name.last());
    catalog.drop(id, run.store().now());
  };
  edit_catalog(run, erase, tables_in(*before, object_of_kind(names, drop.name, drop.kind).id));
  leave_dropped(run.state.context, *run.store().catalog());
  return status(fmt::format("{} successfully dropped.", drop.name.last()));
}

Result execute(const Run& run, const sql::Alter& alter) {
  check_distinct_options(alter.options);
  if (alter.kind == ObjectKind::Session) return alter_session(run, alter);
  if (alter.action == sql::Alter::Action::Refresh) return refresh_dynamic_tables(run, alter);
  commit_open(run.state);
  if (alter.if_exists && !alter.names.empty() &&
      is_missing(names_for(run, *run.store().catalog(), "ALTER", alter.kind), alter.names.front(), alter.kind)) {
    return status();
  }
  switch (alter.kind) {
    case ObjectKind::Database:
      return alter_database(run, alter);
    case ObjectKind::Schema:
      return alter_schema(run, alter);
    case ObjectKind::Warehouse:
      return alter_warehouse(run, alter);
    case ObjectKind::Stage:
      return alter_stage(run, alter);
    case ObjectKind::FileFormat:
      return alter_file_format(run, alter);
    case ObjectKind::Sequence:
      return alter_sequence(run, alter);
    case ObjectKind::Function:
      return alter_function(run, alter);
    case ObjectKind::Task:
      return alter_task(run, alter);
    case ObjectKind::Role:
      return alter_role(run, alter);
    case ObjectKind::User:
      return alter_user(run, alter);
    case ObjectKind::Integration:
      return alter_integration(run, alter);
    default:
      return alter_relation(run, alter);
  }
}

catalog::Object new_object(const Run& run, const std::string& name, ObjectId parent) {
  if (name.empty()) throw compilation_error(errc::kInvalidIdentifier, "An object's name cannot be empty.");
  return {run.store().new_object_id(), parent, name, run.state.context.role, "", run.store().now()};
}

const catalog::Object& object_of_kind(const bind::Names& names, const sql::Name& name, ObjectKind kind) {
  switch (kind) {
    case ObjectKind::Database:
      return names.database(name);
    case ObjectKind::Schema:
      return names.schema(name);
    case ObjectKind::Warehouse:
      return names.warehouse(name);
    case ObjectKind::Role:
      return names.role(name);
    case ObjectKind::User:
      return names.user(name);
    case ObjectKind::Integration:
      return names.integration(name);
    case ObjectKind::Task:
      return names.object<catalog::Task>(name);
    case ObjectKind::Stage:
      return names.object<catalog::Stage>(name);
    case ObjectKind::FileFormat:
      return names.object<catalog::FileFormat>(name);
    case ObjectKind::Sequence:
      return names.object<catalog::Sequence>(name);
    case ObjectKind::Function:
      return names.object<catalog::Function>(name);
    default:
      return relation_of_kind(names, name, kind);
  }
}

const catalog::Object& altered_object(const bind::Names& names, const sql::Name& name, const sql::Alter& alter) {
  const bool of_column = alter.kind == ObjectKind::Table && !alter.changes.empty() &&
                         alter.changes.front().kind == sql::TableChange::Kind::SetComment;
  return of_column ? names.relation(name, "Table") : object_of_kind(names, name, alter.kind);
}

const catalog::Relation& relation_of_kind(const bind::Names& names, const sql::Name& name, ObjectKind kind) {
  std::string noun = ascii_lower(sql::keyword_of(kind));
  noun.front() = ascii_upper(noun.front());
  const catalog::Relation& relation = names.relation(name, noun);
  RelationKind wanted = RelationKind::Table;
  if (kind == ObjectKind::View) wanted = RelationKind::View;
  if (kind == ObjectKind::Stream) wanted = RelationKind::Stream;
  if (kind == ObjectKind::DynamicTable) wanted = RelationKind::DynamicTable;
  if (relation.kind == wanted || (wanted == RelationKind::Table && relation.kind == RelationKind::DynamicTable)) {
    return relation;
  }
  throw compilation_error(
      errc::kWrongKind,
      fmt::format("Object found is of type '{}', not specified type '{}'.", name_of(relation.kind), name_of(wanted)),
      name.location);
}

bool is_missing(const bind::Names& names, const sql::Name& name, ObjectKind kind) {
  try {
    object_of_kind(names, name, kind);
    return false;
  } catch (const Error& error) {
    if (error.code() == errc::kNoSuchObject) return true;
    throw;
  }
}

std::vector<ObjectId> tables_in(const catalog::Catalog& catalog, ObjectId object) {
  std::vector<ObjectId> tables;
  for (const auto* relation : catalog.all<catalog::Relation>()) {
    const bool inside =
        relation->id == object || relation->parent == object || catalog.schema_of(*relation).parent == object;
    if (inside && relation->kind == RelationKind::Table) tables.push_back(relation->id);
  }
  return tables;
}

}  // namespace firn::session
