#include <algorithm>

#include "access/checks.h"
#include "bind/query.h"
#include "catalog/columns.h"
#include "execution/environment.h"
#include "execution/flag_words.h"
#include "execution/listing.h"
#include "execution/options.h"
#include "ingest/copy_into.h"
#include "objects/kinds/function.h"
#include "objects/kinds/integration.h"
#include "objects/numbering.h"
#include "objects/schema_objects.h"
#include "sql/lexer.h"
#include "types/json.h"

namespace firn::session {
namespace {

using sql::ObjectKind;

/// A type as SHOW COLUMNS gives it.
std::string type_json(const catalog::Field& field) {
  const Type& type = field.type;
  std::string name = to_string(type);
  name = name.substr(0, name.find('('));
  if (type.kind == TypeKind::Number) name = "FIXED";
  if (type.kind == TypeKind::Float) name = "REAL";
  if (type.kind == TypeKind::Varchar) name = "TEXT";
  json::Members members{{"type", json::string(name)}, {"nullable", json::boolean(field.nullable)}};
  if (type.kind == TypeKind::Number || type.kind == TypeKind::Time || type.is_timestamp()) {
    members.emplace_back("precision", json::number(type.precision));
    members.emplace_back("scale", json::number(type.scale));
  }
  if (type.kind == TypeKind::Varchar || type.kind == TypeKind::Binary) {
    members.emplace_back("length", json::number(type.length));
    members.emplace_back("fixed", json::boolean(false));
  }
  return json::object(std::move(members));
}

bind::Table describe_fields(const catalog::Relation& relation, const std::vector<catalog::Field>& fields) {
  Listing rows(
      "name type kind null? default primary+key unique+key check expression comment policy+name privacy+domain");
  for (const catalog::Field& field : fields) {
    rows.add({{"name", field.name},
              {"type", to_string(field.type)},
              {"kind", "COLUMN"},
              {"null?", y_n(field.nullable)},
              {"default", unless_empty(default_text(field))},
              {"primary key", y_n(is_in_key(relation, field.id, catalog::Key::Kind::Primary))},
              {"unique key", y_n(is_in_key(relation, field.id, catalog::Key::Kind::Unique))},
              {"comment", unless_empty(field.comment)}});
  }
  return rows.take();
}

bind::Table describe_container(const bind::Names& names, const sql::Describe& describe) {
  Listing rows("created_on:time name kind");
  const auto add = [&](const catalog::Object& object, std::string_view kind) {
    rows.add({{"created_on", object.created_on}, {"name", object.name}, {"kind", kind}});
  };
  if (describe.kind == ObjectKind::Warehouse) {
    add(names.warehouse(describe.name), "WAREHOUSE");
    return rows.take();
  }
  const ObjectId parent =
      describe.kind == ObjectKind::Database ? names.database(describe.name).id : names.schema(describe.name).id;
  for (const auto* schema : names.all<catalog::Schema>()) {
    if (schema->parent == parent) add(*schema, "SCHEMA");
  }
  for (const auto* relation : names.all<catalog::Relation>()) {
    if (relation->parent == parent) {
      add(*relation, name_of(relation->kind));
    }
  }
  return rows.take();
}

}  // namespace

Result execute(const Run& run, const sql::Describe& describe) {
  bind::Table table;
  read(run, [&](storage::Statement& statement) {
    const bind::Names names = run.state.names(statement.catalog(), "DESCRIBE");
    if (describe.kind == ObjectKind::Database || describe.kind == ObjectKind::Schema ||
        describe.kind == ObjectKind::Warehouse) {
      table = describe_container(names, describe);
      return;
    }
    if (describe.kind == ObjectKind::Stage || describe.kind == ObjectKind::FileFormat) {
      table = (describe.kind == ObjectKind::Stage ? describe_stage : describe_file_format)(names, describe.name);
      return;
    }
    if (describe.kind == ObjectKind::Sequence || describe.kind == ObjectKind::Function) {
      table = describe.kind == ObjectKind::Function
                  ? describe_function(names, describe)
                  : list_sequences(run, names, names.object<catalog::Sequence>(describe.name).id);
      return;
    }
    if (describe.kind == ObjectKind::Stream || describe.kind == ObjectKind::Task) {
      const ObjectId id = object_of_kind(names, describe.name, describe.kind).id;
      table = describe.kind == ObjectKind::Task ? list_tasks(names, id) : list_streams(run, names, id);
      return;
    }
    if (describe.kind == ObjectKind::Role) throw sql::unsupported("DESCRIBE ROLE", describe.name.location);
    if (describe.kind == ObjectKind::Integration) {
      table = describe_integration(names.integration(describe.name));
      return;
    }
    if (describe.kind == ObjectKind::User) {
      table = describe_user(names.user(describe.name));
      return;
    }
    // DESCRIBE TABLE and DESCRIBE VIEW each take any relation.
    const catalog::Relation& relation =
        describe.kind == ObjectKind::DynamicTable
            ? relation_of_kind(names, describe.name, describe.kind)
            : names.relation(describe.name, describe.kind == ObjectKind::View ? "View" : "Table");
    SessionEnvironment environment(run.state, statement);
    const bool view = relation.kind == catalog::RelationKind::View;
    std::vector<catalog::Field> fields = view ? bind::bind_view(names, environment, relation).fields : relation.fields;
    for (catalog::Field& field : fields) {
      const auto stored = std::ranges::find(relation.fields, field.name, &catalog::Field::name);
      if (stored != relation.fields.end()) field.comment = stored->comment;
    }
    table = describe_fields(relation, fields);
  });
  return result_of(std::move(table));
}

bind::Table list_keys(const catalog::Catalog& catalog, const std::vector<const catalog::Relation*>& relations,
                      catalog::Key::Kind kind) {
  Listing rows(
      "created_on:time database_name schema_name table_name column_name key_sequence:number constraint_name rely "
      "comment");
  for (const catalog::Relation* table : relations) {
    for (const catalog::Key& key : table->keys) {
      for (std::size_t i = 0; key.kind == kind && i < key.fields.size(); ++i) {
        rows.add(object_cells(catalog, *table),
                 {{"table_name", table->name},
                  {"column_name", catalog::find_field(table->fields, key.fields[i])->name},
                  {"key_sequence", static_cast<std::int64_t>(i + 1)},
                  {"constraint_name", key_name(*table, key)},
                  {"rely", key.rely ? "true" : "false"},
                  {"comment", std::optional<std::string>()}});
      }
    }
  }
  return rows.take();
}

bind::Table list_columns(const catalog::Catalog& catalog, const std::vector<const catalog::Relation*>& relations) {
  Listing rows(
      "table_name schema_name column_name data_type null? default kind expression comment database_name autoincrement");
  for (const catalog::Relation* relation : relations) {
    for (const catalog::Field& field : relation->fields) {
      rows.add({{"table_name", relation->name},
                {"schema_name", catalog.schema_of(*relation).name},
                {"column_name", field.name},
                {"data_type", type_json(field)},
                {"null?", field.nullable ? "true" : "NOT_NULL"},
                {"default", field.default_sql},
                {"kind", "COLUMN"},
                {"expression", ""},
                {"comment", field.comment},
                {"database_name", catalog.database_of(*relation).name},
                {"autoincrement", field.identity ? default_text(field) : ""}});
    }
  }
  return rows.take();
}

}  // namespace firn::session
