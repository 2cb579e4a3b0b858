// Tables and views, and what dynamic tables have in common with them.

#include <fmt/core.h>

#include "base/error.h"
#include "bind/dml.h"
#include "bind/query.h"
#include "delta/ties.h"
#include "execution/environment.h"
#include "execution/options.h"
#include "execution/stored_expressions.h"
#include "objects/columns.h"
#include "objects/schema_objects.h"

namespace firn::session {
namespace {

using catalog::Relation;
using catalog::RelationKind;
using Action = sql::Alter::Action;

/// Gives a new table its fields, and returns its first rows.
plan::PlanRef bind_contents(const Run& run, storage::Statement& statement, const sql::Create& create, Relation& table) {
  SessionEnvironment environment(run.state, statement, StreamUse::Consume);
  const bind::Names names = run.state.names(statement.catalog(), "CREATE TABLE");
  table.fields = create.like ? names.relation(*create.like).fields : declared_fields(create);
  table.keys = create.like ? names.relation(*create.like).keys : std::vector<catalog::Key>{};
  for (const sql::KeyDefinition& key : create.keys) add_key(table, key);
  for (catalog::Field& field : table.fields) field.default_sql = qualified_default(names, field.default_sql);
  plan::PlanRef rows = no_rows(table);
  if (create.query) {
    const bind::BoundQuery bound = bind::bind_new_table(names, environment, *create.query, table.fields);
    table.fields = bound.fields;
    use_warehouse(run);
    rows = delta::break_ties(bind::bind_append({names, environment, table}, bound.plan, {}));
  }
  bind::check_defaults({names, environment, table});
  return rows;
}

void swap_tables(catalog::Catalog& catalog, Relation first, Relation second) {
  if (first.kind != second.kind || first.session != second.session) {
    throw compilation_error(
        errc::kMisplaced,
        fmt::format("'{}' and '{}' are of different kinds, so they cannot be swapped.", first.name, second.name));
  }
  catalog.erase(first.id);
  std::swap(first.name, second.name);
  std::swap(first.parent, second.parent);
  catalog.put(std::move(second));
  catalog.put(std::move(first));
}

}  // namespace

Relation new_relation(const Run& run, const catalog::Catalog& catalog, const sql::Create& create) {
  Relation relation{new_in_schema(run, catalog, create)};
  const catalog::Schema& schema = catalog.schema_of(relation);
  relation.transient = create.transient || schema.transient;

  relation.secure = create.secure;
  relation.retention_days =
      relation.transient || create.temporary ? std::min(schema.retention_days, 1) : schema.retention_days;
  relation.max_extension_days = schema.max_extension_days;
  if (create.kind == sql::ObjectKind::Stream) {
    relation.kind = RelationKind::Stream;
  } else if (create.kind != sql::ObjectKind::Table) {
    relation.kind = create.kind == sql::ObjectKind::View ? RelationKind::View : RelationKind::DynamicTable;
    relation.definition = {std::string(create.query_text),  std::string(run.text),      declared_fields(create),
                           run.state.parameters.time_zone,  create.query_location.line, create.query_location.position,
                           run.state.parameters.conventions};
  }
  for (const sql::Option& option : create.options) apply_creation_option(relation, option);
  return relation;
}

const Relation* name_holder(const catalog::Catalog& catalog, const Relation& relation, const sql::Create& create) {
  const Relation* holder = catalog.find_relation(relation.parent, relation.name, relation.session);
  if (holder == nullptr || holder->session != relation.session) return nullptr;
  const std::string name = catalog::display_name(relation.name);
  if (holder->kind != relation.kind) {
    throw compilation_error(errc::kAlreadyExists,
                            fmt::format("Object '{}' already exists as {}", name, name_of(holder->kind)));
  }
  if (create.or_replace || create.or_alter || create.if_not_exists) return holder;
  throw compilation_error(errc::kAlreadyExists, fmt::format("Object '{}' already exists.", name));
}

void put_new(const Run& run, catalog::Catalog& catalog, const Relation& relation, const sql::Create& create) {
  const Relation* holder = name_holder(catalog, relation, create);
  if (holder != nullptr && create.if_not_exists) return;
  if (holder != nullptr) catalog.drop(holder->id, run.store().now());
  catalog.put(relation);
}

Result create_table(const Run& run, const sql::Create& create) {
  const catalog::CatalogRef before = run.store().catalog();
  Relation table = new_relation(run, *before, create);
  const Relation* holder = name_holder(*before, table, create);
  if (holder != nullptr && create.if_not_exists) return already_exists(table.name);
  if (holder != nullptr && create.or_alter) return redefine_table(run, *holder, create);
  storage::Transaction transaction(run.store());
  if (holder != nullptr) lock(run, transaction, holder->id, storage::LockMode::Exclusive);
  transaction.run_and_commit(run.watch, [&](storage::Statement& statement) {
    const plan::PlanRef rows = bind_contents(run, statement, create, table);
    statement.replace(table, rows);
    statement.edit_catalog([&](catalog::Catalog& catalog) { put_new(run, catalog, table, create); });
  });
  return created(create.kind, table.name);
}

Result create_view(const Run& run, const sql::Create& create) {
  const catalog::CatalogRef before = run.store().catalog();
  Relation view = new_relation(run, *before, create);
  const Relation* holder = name_holder(*before, view, create);
  if (holder != nullptr && create.if_not_exists) return already_exists(view.name);
  storage::Transaction(run.store()).run_and_commit(run.watch, [&](storage::Statement& statement) {
    SessionEnvironment environment(run.state, statement);
    const bind::BoundQuery bound =
        bind::bind_view(run.state.names(statement.catalog(), "CREATE VIEW"), environment, view);
    for (const bind::Dependency& dependency : bound.dependencies) {
      const Relation& input = *statement.catalog().get<Relation>(dependency.id);
      if (input.parent != view.parent || input.name != view.name) continue;
      throw compilation_error(errc::kViewExpansion, fmt::format("View '{}' would read itself.", view.name));
    }
    view.fields = bound.fields;
    statement.edit_catalog([&](catalog::Catalog& catalog) { put_new(run, catalog, view, create); });
  });
  return created(create.kind, view.name);
}

Result alter_relation(const Run& run, const sql::Alter& alter) {
  const std::string action = fmt::format("ALTER {}", sql::keyword_of(alter.kind));
  const catalog::CatalogRef before = run.store().catalog();
  const bind::Names names_before = run.state.names(*before, action);
  if (alter.action == Action::Reshape) {
    return reshape_relation(run, altered_object(names_before, alter.names.front(), alter).id, alter.changes);
  }
  const Relation& found = relation_of_kind(names_before, alter.names.front(), alter.kind);

  const bool moves = alter.action == Action::Rename || alter.action == Action::Swap;
  if (found.kind == RelationKind::DynamicTable && !moves) {
    alter_dynamic_table(run, found.id, alter);
    return status();
  }
  std::vector<ObjectId> locked = tables_in(*before, found.id);
  if (alter.action == Action::Swap && !locked.empty()) locked.push_back(names_before.relation(alter.other, "Table").id);
  const auto edit = [&](catalog::Catalog& catalog) {
    const bind::Names names = run.state.names(catalog, action);
    Relation relation = relation_of_kind(names, alter.names.front(), alter.kind);
    if (alter.action == Action::Swap) {
      swap_tables(catalog, relation, relation_of_kind(names, alter.other, alter.kind));
      return;
    }
    if (alter.action == Action::Rename) {
      relation.parent = names.schema(bind::container_of(alter.other)).id;
      relation.name = alter.other.last();
    }
    for (const sql::Option& option : alter.options) apply_option(relation, option);
    catalog.put(std::move(relation));
  };
  edit_catalog(run, edit, locked);
  return status();
}

}  // namespace firn::session
