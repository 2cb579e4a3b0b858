#pragma once

#include "catalog/objects.h"
#include "sql/statement.h"

// The `NAME = value` options of CREATE and ALTER. An option without a value returns the property to its default.
// Each function throws on a name or value that is wrong for the object.
namespace firn::session {

void apply_option(catalog::Database& database, const sql::Option& option);
void apply_option(catalog::Schema& schema, const sql::Option& option);
void apply_option(catalog::Warehouse& warehouse, const sql::Option& option);
void apply_option(catalog::Relation& relation, const sql::Option& option);
/// Also the options that only CREATE DYNAMIC TABLE or CREATE STREAM takes.
void apply_creation_option(catalog::Relation& table, const sql::Option& option);

/// The one-part name that it gives, in quotes or not. Empty to UNSET.
std::string name_in(const sql::Option& option);
bool flag_of(const sql::Option& option, bool otherwise);
int number_of(const sql::Option& option, int least, int most, int otherwise);
/// `known` are the properties that the user could have meant.
Error invalid_property(const sql::Option& option, std::string_view kind, std::string_view known);
Error invalid_value(const sql::Option& option, std::string_view expected);

std::string_view name_of(catalog::RefreshMode mode);
/// `TABLE`, `VIEW` or `DYNAMIC_TABLE`.
std::string_view name_of(catalog::RelationKind kind);

}  // namespace firn::session
