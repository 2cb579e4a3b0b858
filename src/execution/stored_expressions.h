#pragma once

#include <map>
#include <string>
#include <string_view>

#include "bind/names.h"

// The names in a table's stored expressions: its defaults, checks and clustering keys.
namespace firn::execution {

/// Returns a DEFAULT with the full names of its sequences and SQL functions, so that it means the same from any schema.
std::string qualified_default(const bind::Names& names, std::string_view text);
/// Updates the defaults that name a sequence or function whose full name has changed since `before`.
void follow_renames(const catalog::Catalog& before, catalog::Catalog& catalog);
/// Makes cloned tables use the copies of the sequences and functions that were cloned with them.
void redirect_defaults(const catalog::Catalog& sources, catalog::Catalog& catalog,
                       const std::map<ObjectId, ObjectId>& copies);

/// Whether an expression may use a table, a sequence or a user's function, which requires privileges.
bool uses_other_objects(std::string_view text);

/// Whether an expression reads a column of this name.
bool names_column(std::string_view text, const std::string& column);
/// Returns the expression with the column `from` renamed to `to`.
std::string with_column_renamed(std::string_view text, const std::string& from, const std::string& to);

}  // namespace firn::execution
