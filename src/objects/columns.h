#pragma once

#include "catalog/objects.h"
#include "sql/statement.h"

// Column and key definitions, as the catalog keeps them.
namespace firn::objects {

/// Throws if it is more than a relation of this kind can have.
catalog::Field field_of(const sql::ColumnDefinition& column, FieldId id, sql::ObjectKind kind);
/// The column list of a CREATE statement, with ids from 1.
std::vector<catalog::Field> declared_fields(const sql::Create& create, const sql::ColumnList& list);
/// Throws if there is none.
catalog::Field& field_named(std::vector<catalog::Field>& fields, const sql::Identifier& name);
/// A primary key makes its columns NOT NULL.
void add_key(catalog::Relation& table, const sql::KeyDefinition& key);

}  // namespace firn::objects
