#include "objects/kinds/table.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/join.h"
#include "bind/dml/dml.h"
#include "bind/query.h"
#include "catalog/columns.h"
#include "catalog/sources.h"
#include "delta/ties.h"
#include "execution/environment.h"
#include "execution/statements/dml.h"
#include "execution/stored_expressions.h"
#include "execution/transactions.h"
#include "ingest/infer_schema.h"
#include "objects/alter_table.h"
#include "objects/clone.h"
#include "objects/columns.h"
#include "objects/descriptor.h"
#include "objects/grants/authorize.h"
#include "objects/lifecycle.h"
#include "objects/listings/attachment_listings.h"
#include "objects/listings/ddl_text.h"
#include "objects/listings/describe.h"
#include "objects/listings/relation_listings.h"
#include "objects/listings/show.h"
#include "objects/load_options.h"
#include "objects/numbering.h"
#include "objects/relations.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::Field;
using catalog::Relation;
using catalog::RelationKind;

void apply_table_option(Relation& table, const sql::Option& option) {
  if (!apply_load_default(table.load_defaults(), option) && !apply_storage_option(table, option))
    apply_relation_option(table, option);
}

/// Gives a table the tags of the one that it is LIKE, where its own statement sets none.
void take_tags(Relation& table, const Relation& model) {
  for (const catalog::TagValue& value : model.tags) {
    const auto is_same = [&](const catalog::TagValue& own) {
      return own.tag == value.tag && own.column == value.column;
    };
    if (std::ranges::none_of(table.tags, is_same)) table.tags.push_back(value);
  }
}

/// Gives a new table its fields, and returns the plan of its first rows.
plan::PlanRef bind_contents(const StatementContext& ctx, storage::Statement& statement, const sql::Create& create,
                            Relation& table) {
  const auto& definition = std::get<sql::TableDefinition>(create.definition);
  StatementEnvironment environment(ctx.state, statement, StreamUse::Consume);
  const bind::Names names = ctx.state.names(statement.catalog(), "CREATE TABLE");
  table.fields = definition.like ? names.relation(*definition.like).fields : declared_fields(create, definition);
  table.keys = definition.like ? names.relation(*definition.like).keys : std::vector<catalog::Key>{};
  if (definition.like) take_tags(table, names.relation(*definition.like));
  for (const sql::KeyDefinition& key : definition.keys) add_key(table, key);
  for (catalog::Field& field : table.fields) field.default_sql = qualified_default(names, field.default_sql);
  plan::PlanRef rows = no_rows(table);
  if (definition.query) {
    const bind::BoundQuery bound = bind::bind_new_table(names, environment, *definition.query, table.fields);
    table.fields = bound.fields;
    use_warehouse(ctx);
    rows = delta::break_ties(bind::bind_append({names, environment, table}, bound.plan, {}));
  }
  bind::check_defaults({names, environment, table});
  return rows;
}

Result create_defined_table(const StatementContext& ctx, const sql::Create& create) {
  const catalog::CatalogRef before = ctx.store().catalog();
  Relation table = new_table(ctx, *before, create);
  const Relation* holder = name_holder(*before, table, create);
  if (holder != nullptr && create.if_not_exists) return already_exists(table.name);
  if (holder != nullptr && create.or_alter) return redefine_table(ctx, *holder, create, apply_table_option);
  storage::Transaction transaction(ctx.store());
  if (holder != nullptr) lock(ctx, transaction, holder->id, storage::LockMode::Exclusive);
  transaction.run_and_commit(ctx.watch, [&](storage::Statement& statement) {
    const plan::PlanRef rows = bind_contents(ctx, statement, create, table);
    statement.replace(table, rows);
    statement.edit_catalog([&](catalog::Catalog& catalog) { put_new(ctx, catalog, table, create); });
  });
  return created(create.kind, table.name);
}

Result create_table(const StatementContext& ctx, const sql::Create& create) {
  const sql::QueryPtr& template_query = std::get<sql::TableDefinition>(create.definition).template_query;
  if (!template_query) return create_defined_table(ctx, create);
  sql::Create with_columns = create;
  with_columns.definition = sql::TableDefinition{{ingest::template_columns(ctx, template_query)}};
  return create_defined_table(ctx, with_columns);
}

Result alter_table(const StatementContext& ctx, const sql::Alter& alter) {
  const catalog::CatalogRef catalog = ctx.store().catalog();
  const ObjectId id = altered_object(ctx.state.names(*catalog, "ALTER TABLE"), alter.names.front(), alter).id;
  if (catalog->get<Relation>(id)->kind() == RelationKind::DynamicTable)
    return kDynamicTableDescriptor.alter(ctx, alter);
  return alter_relation(ctx, alter, apply_table_option);
}

Result drop_table(const StatementContext& ctx, const sql::Drop& drop) {
  const catalog::CatalogRef catalog = ctx.store().catalog();
  const Relation* table = ctx.state.names(*catalog, "DROP TABLE").find_relation(drop.name);
  const bool is_iceberg = table != nullptr && iceberg_source_of(*catalog, *table) != nullptr;
  return is_iceberg ? kSourceDescriptor.drop(ctx, drop) : drop_object(ctx, drop);
}

void clone_table(Clone& clone, catalog::AnyObject& copy, const catalog::AnyObject& source) {
  auto& table = std::get<Relation>(copy);
  const auto& original = std::get<Relation>(source);
  if (table.kind() == RelationKind::DynamicTable) table.payload = catalog::Table{};
  clone.apply_options(table, original, apply_table_option);
  clone.copy_rows(storage::Target::of(table), table, original);
}

const char* table_kind(const Relation& table) {
  if (table.is_temporary()) return "TEMPORARY";
  return table.transient ? "TRANSIENT" : "TABLE";
}

bind::Table show_tables(const ShowRequest& request) {
  Listing rows = request.listing(
      "created_on:time name database_name schema_name kind comment cluster_by rows:number bytes:number owner "
      "retention_time automatic_clustering change_tracking search_optimization search_optimization_progress:number "
      "search_optimization_bytes:number is_external enable_schema_evolution owner_role_type is_event is_hybrid "
      "is_iceberg "
      "is_dynamic is_immutable is_interactive row_timestamp error_logging");
  for (const Relation* relation : relations_in_scope(request)) {
    if (relation->has_rows()) rows.add(relation_cells(request, *relation), {{"kind", table_kind(*relation)}});
  }
  return rows.take();
}

/// DESCRIBE TABLE takes any kind of relation.
bind::Table describe_table(const DescribeRequest& request) {
  return describe_columns(request, request.names.relation(request.name, "Table"));
}

std::string column_text(const Field& field, const std::string& attachments) {
  return fmt::format("{} {}{}{}{}{}", catalog::display_name(field.name), to_string(field.type),
                     field.nullable ? "" : " NOT NULL", clause(field.identity ? " " : " DEFAULT ", default_text(field)),
                     attachments, literal_clause(" COMMENT ", field.comment));
}

std::string key_text(const Relation& table, const catalog::Key& key) {
  constexpr std::array kWords{"primary key", "unique", "foreign key"};
  const auto name_of_field = [&](FieldId id) {
    return catalog::display_name(catalog::find_field(table.fields, id)->name);
  };
  const std::string name = clause("constraint ", key.name.empty() ? "" : catalog::display_name(key.name), " ");
  if (key.kind == catalog::Key::Kind::Check) return fmt::format("{}check ({})", name, key.condition);
  return fmt::format("{}{} ({}){}", name, kWords.at(static_cast<std::size_t>(key.kind)),
                     join_text(key.fields, ", ", name_of_field),
                     clause(" references ", key.references) + (key.rely ? " rely" : ""));
}

std::string table_ddl(const DdlStyle& style, const catalog::AnyObject& object) {
  const auto& table = std::get<Relation>(object);
  if (const catalog::Source* source = iceberg_source_of(style.names.catalog(), table))
    return kSourceDescriptor.ddl_text(style, *source);
  std::vector<std::string> items;
  for (const Field& field : table.fields)
    items.push_back(column_text(field, attachments_text(style.names, table, field.name)));
  for (const catalog::Key& key : table.keys) items.push_back(key_text(table, key));
  const char* lifetime = table.transient ? "TRANSIENT " : "";
  return fmt::format("create or replace {}TABLE {}{} (\n\t{}\n){}{}{};", table.is_temporary() ? "TEMPORARY " : lifetime,
                     style.name(table), cluster_clause(table), join_text(items, ",\n\t"),
                     literal_clause("COMMENT=", table.comment), table.row_timestamp ? " ROW_TIMESTAMP=TRUE" : "",
                     attachments_text(style.names, table));
}

}  // namespace

constexpr Descriptor kTableDescriptor{
    .privileges = Privileges{"SELECT,INSERT,UPDATE,DELETE,TRUNCATE,REFERENCES", "APPLYBUDGET EVOLVE REBUILD"},
    .runs_as_owner = false,
    .find = find_relation<sql::ObjectKind::Table>,
    .authorize_create = takes_nothing_more,
    .create = create_table,
    .authorize_alter = takes_ownership,
    .alter = alter_table,
    .drop = drop_table,
    .privilege_to_clone = "SELECT",
    .may_copy = may_copy_with_select,
    .clone = clone_table,
    .show = show_tables,
    .describe = describe_table,
    .ddl_text = table_ddl,
};

Relation new_table(const StatementContext& ctx, const catalog::Catalog& catalog, const sql::Create& create) {
  return new_relation(ctx, catalog, create, catalog::Table{}, apply_table_option);
}

}  // namespace firn::objects
