#include "objects/columns.h"

#include <fmt/core.h>

#include <algorithm>

#include "bind/query.h"
#include "bind/scope.h"
#include "bind/text_match.h"
#include "execution/stored_expressions.h"
#include "objects/numbering.h"

namespace firn::objects {

using namespace execution;

catalog::Field field_of(const sql::ColumnDefinition& column, FieldId id, sql::ObjectKind kind) {
  if ((column.not_null || column.default_value || column.identity) && kind != sql::ObjectKind::Table) {
    throw compilation_error(
        errc::kUnsupported,
        fmt::format("A column of a {} cannot have a constraint or a default.", sql::keyword_of(kind)),
        column.name.location);
  }
  if (column.identity && (column.default_value || !column.type.is_numeric())) {
    throw compilation_error(
        errc::kInvalidValue,
        fmt::format("Column '{}' can have AUTOINCREMENT only if it is a number, and has no DEFAULT.", column.name.name),
        column.name.location);
  }
  return {.id = id,
          .name = column.name.name,
          .type = column.type,
          .nullable = !column.not_null,
          .default_sql = column.default_value ? std::string(column.default_value->text) : "",
          .comment = column.comment,
          .identity = column.identity ? std::optional(numbering_of(*column.identity)) : std::nullopt};
}

std::vector<catalog::Field> declared_fields(const sql::Create& create, const sql::ColumnList& list) {
  if (!list.keys.empty() && create.kind != sql::ObjectKind::Table) {
    throw compilation_error(
        errc::kUnsupported,
        fmt::format("A column of a {} cannot have a constraint or a default.", sql::keyword_of(create.kind)),
        create.name.location);
  }
  const auto* table = create.as<sql::TableDefinition>();
  const bool needs_types = table != nullptr && !table->query;
  std::vector<catalog::Field> fields;
  for (const sql::ColumnDefinition& column : list.columns) {
    if (column.type.kind == TypeKind::Null && needs_types) {
      throw compilation_error(errc::kSyntax, fmt::format("Column '{}' needs a data type.", column.name.name),
                              column.name.location);
    }
    fields.push_back(field_of(column, static_cast<FieldId>(fields.size() + 1), create.kind));
  }
  bind::check_distinct_names(fields);
  return fields;
}

catalog::Field& field_named(std::vector<catalog::Field>& fields, const sql::Identifier& name) {
  const auto found = std::ranges::find(fields, name.name, &catalog::Field::name);
  if (found != fields.end()) return *found;
  std::vector<std::string> known;
  for (const catalog::Field& field : fields) known.push_back(field.name);
  throw bind::invalid_identifier({{name.name}, name.location}, bind::did_you_mean(name.name, known));
}

void add_key(catalog::Relation& table, const sql::KeyDefinition& key) {
  catalog::Key added{static_cast<catalog::Key::Kind>(key.kind), key.name, {}, key.references};
  const bool primary = added.kind == catalog::Key::Kind::Primary;
  for (const catalog::Key& other : table.keys) {
    if (primary && other.kind == added.kind) {
      throw compilation_error(errc::kAlreadyExists,
                              fmt::format("primary key already exists for table '{}'", table.name));
    }
    if (!key.name.empty() && other.name == key.name) {
      throw compilation_error(errc::kAlreadyExists, fmt::format("Constraint '{}' already exists.", key.name));
    }
  }
  for (const sql::Identifier& column : key.columns) {
    catalog::Field& field = field_named(table.fields, column);
    if (primary && table.kind() == catalog::RelationKind::Table) field.nullable = false;
    added.fields.push_back(field.id);
  }
  added.condition = key.condition;
  added.rely = key.rely.value_or(false);
  for (const catalog::Field& field : table.fields) {
    if (names_column(key.condition, field.name)) added.fields.push_back(field.id);
  }
  table.keys.push_back(std::move(added));
}

}  // namespace firn::objects
