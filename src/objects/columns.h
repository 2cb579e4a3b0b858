#pragma once

#include "catalog/objects.h"
#include "sql/statement.h"

// Column and key definitions, as the catalog keeps them.
namespace firn::objects {

/// Returns the field for a column. Throws if the column has a constraint or default that this kind of relation cannot
/// have.
catalog::Field field_of(const sql::ColumnDefinition& column, FieldId id, sql::ObjectKind kind);
/// Returns the fields that a CREATE statement lists, with ids from 1.
std::vector<catalog::Field> declared_fields(const sql::Create& create, const sql::ColumnList& list);
/// Throws if no field has this name.
catalog::Field& field_named(std::vector<catalog::Field>& fields, const sql::Identifier& name);
/// Adds a key or check to the table. A primary key makes its columns NOT NULL.
void add_key(catalog::Relation& table, const sql::KeyDefinition& key);

}  // namespace firn::objects
