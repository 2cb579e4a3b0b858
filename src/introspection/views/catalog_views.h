#pragma once

#include "introspection/views/built_in_view.h"

// The rows of the views that INFORMATION_SCHEMA and ACCOUNT_USAGE both have.
namespace firn::introspection {

void list_databases(const Subject& subject, execution::Listing& rows);
void list_schemata(const Subject& subject, execution::Listing& rows);
void list_tables(const Subject& subject, execution::Listing& rows);
void list_views(const Subject& subject, execution::Listing& rows);
void list_table_columns(const Subject& subject, execution::Listing& rows);
void list_functions(const Subject& subject, execution::Listing& rows);
void list_procedures(const Subject& subject, execution::Listing& rows);

/// Returns the cells that give a type's length, precision and scale.
execution::Cells type_cells(const Type& type);
/// Returns a column's id, which is unique in the account.
std::int64_t column_id(ObjectId relation, FieldId field);

}  // namespace firn::introspection
