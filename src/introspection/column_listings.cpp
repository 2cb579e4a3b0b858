#include "introspection/column_listings.h"

#include <fmt/core.h>

#include "catalog/columns.h"
#include "objects/listings/show.h"
#include "objects/numbering.h"
#include "refresh/explain/unique_keys.h"
#include "types/json.h"
#include "types/structure.h"

namespace firn::introspection {

using namespace execution;

namespace {

/// Returns a field's type as SHOW COLUMNS gives it.
std::string type_json(const Type& type, bool nullable) {
  std::string name = to_string(type);
  name = name.substr(0, name.find('('));
  if (type.kind == TypeKind::Number) name = "FIXED";
  if (type.kind == TypeKind::Float) name = "REAL";
  if (type.kind == TypeKind::Varchar) name = "TEXT";
  json::Members members{{"type", json::string(name)}, {"nullable", json::boolean(nullable)}};
  if (type.kind == TypeKind::Number || type.kind == TypeKind::Time || type.is_timestamp()) {
    members.emplace_back("precision", json::number(type.precision));
    members.emplace_back("scale", json::number(type.scale));
  }
  if (type.kind == TypeKind::Varchar || type.kind == TypeKind::Binary) {
    members.emplace_back("length", json::number(type.length));
    members.emplace_back("fixed", json::boolean(false));
  }
  const auto part_json = [](const TypePart& part) { return type_json(part.type, part.nullable); };
  if (has_form(type, Structure::Form::Array)) members.emplace_back("elementType", part_json(type.structure->element()));
  if (has_form(type, Structure::Form::Map)) {
    members.emplace_back("keyType", type_json(type.structure->map_key(), false));
    members.emplace_back("valueType", part_json(type.structure->element()));
  }
  if (has_form(type, Structure::Form::Object)) {
    std::vector<std::string> fields;
    for (const TypePart& field : type.structure->parts)
      fields.push_back(json::object({{"fieldName", json::string(field.name)}, {"fieldType", part_json(field)}}));
    members.emplace_back("fields", json::array(fields));
  }
  return json::object(std::move(members));
}

}  // namespace

bind::Table list_keys(const catalog::Catalog& catalog, const std::vector<const catalog::Relation*>& relations,
                      catalog::Key::Kind kind, const refresh::Graph* graph) {
  Listing rows(
      "created_on:time database_name schema_name table_name column_name key_sequence:number constraint_name rely "
      "comment");
  for (const catalog::Relation* table : relations) {
    const auto add = [&](const std::string& column, std::size_t position, const std::string& key, bool rely) {
      rows.add(objects::object_cells(catalog, *table), {{"table_name", table->name},
                                                        {"column_name", column},
                                                        {"key_sequence", static_cast<std::int64_t>(position + 1)},
                                                        {"constraint_name", key},
                                                        {"rely", rely ? "true" : "false"},
                                                        {"comment", std::optional<std::string>()}});
    };
    for (const catalog::Key& key : table->keys) {
      for (std::size_t i = 0; key.kind == kind && i < key.fields.size(); ++i)
        add(catalog::find_field(table->fields, key.fields[i])->name, i, key_name(*table, key), key.rely);
    }
    if (graph == nullptr) continue;
    int count = 0;
    for (const std::vector<std::string>& key : refresh::derived_keys(*graph, table->id)) {
      const std::string name = fmt::format("SYS_CONSTRAINT_DERIVED_{}_{}", raw(table->id), ++count);
      for (std::size_t i = 0; i < key.size(); ++i) add(key[i], i, name, true);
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
                {"data_type", type_json(field.type, field.nullable)},
                {"null?", field.nullable ? "true" : "NOT_NULL"},
                {"default", field.default_sql},
                {"kind", "COLUMN"},
                {"expression", ""},
                {"comment", field.comment},
                {"database_name", catalog.database_of(*relation).name},
                {"autoincrement", field.identity ? objects::default_text(field) : ""}});
    }
  }
  return rows.take();
}

}  // namespace firn::introspection
