#include "introspection/views/catalog_views.h"

#include "base/join.h"
#include "bind/user_functions.h"
#include "catalog/governance.h"
#include "catalog/sources.h"
#include "execution/flag_words.h"
#include "introspection/built_in_catalog.h"
#include "objects/overloads.h"

namespace firn::introspection {

using namespace execution;

namespace {

using catalog::Relation;
using catalog::RelationKind;

/// Whoever may read ACCOUNT_USAGE sees every definition but a secure view's.
bool shows_definition(const Subject& subject, const Relation& view) {
  return subject.names.access().owns(view) || (subject.database == nullptr && !view.is_secure());
}

template <class Routine>
void list_routines(const Subject& subject, Listing& rows) {
  for (const auto* function : subject.all<Routine>()) {
    if (!subject.names.sees(*function)) continue;
    for (const catalog::Overload& overload : function->overloads) {
      Cells cells = type_cells(overload.result);
      cells.insert(
          cells.end(),
          {{"ARGUMENT_SIGNATURE", objects::typed_names(overload.parameters)},
           {"DATA_TYPE", objects::result_text(overload)},
           {"*_LANGUAGE", sql::keyword_of(overload.language)},
           {"*_DEFINITION",
            unless_empty(objects::shows_body(subject.names.access(), *function, overload) ? overload.body : "")},
           {"HANDLER", unless_empty(overload.handler)},
           {"RUNTIME_VERSION", unless_empty(overload.runtime_version)},
           {"PACKAGES", unless_empty(join_text(overload.packages, ","))},
           {"VOLATILITY", overload.immutable ? "IMMUTABLE" : "VOLATILE"},
           {"IS_NULL_CALL", yes_no(!overload.strict)},
           {"IS_SECURE", yes_no(overload.secure)},
           {"CREATED", overload.created_on},
           {"LAST_ALTERED", overload.created_on},
           {"COMMENT", unless_empty(overload.comment)},
           {"IS_EXTERNAL", "NO"},
           {"IS_MEMOIZABLE", yes_no(overload.memoizable)},
           {"IS_DATA_METRIC", "NO"},
           {"IS_AGGREGATE", "NO"}});
      rows.add(placed_cells(subject.catalog(), *function), cells);
    }
  }
}

}  // namespace

Cells type_cells(const Type& type) {
  constexpr int kLargestText = 67108864;
  if (type.kind == TypeKind::Number) {
    return {{"NUMERIC_PRECISION", type.precision}, {"NUMERIC_PRECISION_RADIX", 10}, {"NUMERIC_SCALE", type.scale}};
  }
  if (type.kind == TypeKind::Varchar) {
    return {{"CHARACTER_MAXIMUM_LENGTH", type.length},
            {"CHARACTER_OCTET_LENGTH", std::max(type.length, std::min(type.length * 4, kLargestText))}};
  }
  return type.kind == TypeKind::Time || type.is_timestamp() ? Cells{{"DATETIME_PRECISION", type.scale}} : Cells{};
}

std::int64_t column_id(ObjectId relation, FieldId field) {
  constexpr std::int64_t kIdsOfEach = 1'000'000;
  return (raw(relation) * kIdsOfEach) + raw(field);
}

void list_databases(const Subject& subject, Listing& rows) {
  for (const auto* database :
       subject.database != nullptr ? subject.names.all<catalog::Database>() : subject.in_account<catalog::Database>()) {
    rows.add(common_cells(*database), {{"IS_TRANSIENT", yes_no(database->transient)},
                                       {"RETENTION_TIME", database->retention_days},
                                       {"TYPE", is_built_in(*database) ? "APPLICATION" : "STANDARD"}});
  }
}

void list_schemata(const Subject& subject, Listing& rows) {
  for (const auto* schema : subject.in_account<catalog::Schema>()) {
    const bool is_outside =
        subject.database != nullptr && (schema->parent != subject.database->id || schema->dropped_on);
    if (is_outside || !subject.names.sees(*schema)) continue;
    rows.add(common_cells(*schema), {{"CATALOG_ID", raw(schema->parent)},
                                     {"CATALOG_NAME", name_if_any(Containers(subject.catalog(), *schema).database)},
                                     {"IS_TRANSIENT", yes_no(schema->transient)},
                                     {"IS_MANAGED_ACCESS", yes_no(schema->managed)},
                                     {"RETENTION_TIME", schema->retention_days},
                                     {"SCHEMA_TYPE", "STANDARD"}});
  }
}

void list_tables(const Subject& subject, Listing& rows) {
  for (const Relation* relation : subject.relations()) {
    const char* type = relation->is_temporary() ? "TEMPORARY TABLE" : "BASE TABLE";
    const char* view_type = relation->is_materialized() ? "MATERIALIZED VIEW" : "VIEW";
    Cells cells{{"TABLE_TYPE", relation->has_rows() ? type : view_type},
                {"LAST_DDL", relation->dropped_on.value_or(relation->created_on)},
                {"IS_TEMPORARY", yes_no(relation->is_temporary())},
                {"IS_DYNAMIC", yes_no(relation->kind() == RelationKind::DynamicTable)},
                {"IS_INSERTABLE_INTO", "YES"},
                {"IS_TYPED", "YES"}};
    cells.emplace_back("IS_ICEBERG", yes_no(iceberg_source_of(subject.catalog(), *relation) != nullptr));
    for (const char* column : {"AUTO_CLUSTERING_ON", "IS_IMMUTABLE", "IS_HYBRID"}) cells.emplace_back(column, "NO");
    if (relation->has_rows()) {
      const auto version = subject.store().ledger().version_at(relation->id, Instant::max());
      if (version) cells.emplace_back("LAST_ALTERED", version->committed);
      if (!hides_size(subject.names.access(), subject.catalog(), *relation))
        cells.emplace_back("ROW_COUNT", subject.store().rows_of(relation->id));
      if (!hides_bytes(subject.names.access(), subject.catalog(), *relation))
        cells.emplace_back("BYTES", subject.store().sizes().of(*relation, subject.statement.watch()).bytes);
      cells.insert(cells.end(), {{"IS_TRANSIENT", yes_no(relation->transient)},
                                 {"CLUSTERING_KEY", unless_empty(relation->cluster_by)},
                                 {"RETENTION_TIME", relation->retention_days}});
    }
    rows.add(placed_cells(subject.catalog(), *relation), cells);
  }
}

void list_views(const Subject& subject, Listing& rows) {
  for (const Relation* view : subject.relations()) {
    if (view->kind() != RelationKind::View) continue;
    rows.add(placed_cells(subject.catalog(), *view),
             {{"VIEW_DEFINITION", unless_empty(shows_definition(subject, *view) ? view->definition().statement : "")},
              {"CHECK_OPTION", "NONE"},
              {"IS_UPDATABLE", "NO"},
              {"INSERTABLE_INTO", "NO"},
              {"IS_SECURE", yes_no(view->is_secure())},
              {"LAST_DDL", view->created_on}});
  }
}

void list_table_columns(const Subject& subject, Listing& rows) {
  for (const Relation* relation : subject.relations()) {
    int position = 0;
    for (const catalog::Field& field : relation->fields) {
      Cells cells = type_cells(field.type);
      cells.insert(cells.end(),
                   {{"COLUMN_NAME", field.name},
                    {"COLUMN_ID", column_id(relation->id, field.id)},
                    {"KIND", "COLUMN"},
                    {"ORDINAL_POSITION", ++position},
                    {"COLUMN_DEFAULT", unless_empty(field.default_sql)},
                    {"IS_NULLABLE", yes_no(field.nullable)},
                    {"DATA_TYPE", field.type.kind == TypeKind::Varchar ? "TEXT" : catalog::signature_name(field.type)},
                    {"IS_SELF_REFERENCING", "NO"},
                    {"IS_IDENTITY", yes_no(field.identity.has_value())},
                    {"COMMENT", unless_empty(field.comment)}});
      if (field.identity) {
        cells.insert(cells.end(), {{"IDENTITY_GENERATION", "BY DEFAULT"},
                                   {"IDENTITY_START", std::to_string(field.identity->start)},
                                   {"IDENTITY_INCREMENT", std::to_string(field.identity->step)},
                                   {"IDENTITY_CYCLE", "NO"},
                                   {"IDENTITY_ORDERED", yes_no(field.identity->ordered)}});
      }
      rows.add(placed_cells(subject.catalog(), *relation), cells);
    }
  }
}

void list_functions(const Subject& subject, Listing& rows) { list_routines<catalog::Function>(subject, rows); }

void list_procedures(const Subject& subject, Listing& rows) { list_routines<catalog::Procedure>(subject, rows); }

}  // namespace firn::introspection
