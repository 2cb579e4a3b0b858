// Owners and grants refer to a role by its key. An account role's key is its name. A database role's is its name and
// its id, as in `READER (database role 42)`, so it outlasts a rename of the database and never means a later role.
// No account role may have a name of that form.
#pragma once

#include "catalog/catalog.h"

namespace firn::catalog {

inline const std::string& key_of(const Role& role) { return role.name; }
std::string key_of(const DatabaseRole& role);
bool is_database_role(std::string_view key);
/// Returns null for an account role's key, and if the role or its database has been dropped.
const DatabaseRole* find_database_role(const Catalog& catalog, std::string_view key);
/// Returns the name of a role without its database, as the `owner` column of SHOW has it.
std::string role_name(std::string_view key);
/// Returns the name of a role, and for a database role `DATABASE.NAME`.
std::string qualified_role_name(const Catalog& catalog, std::string_view key);
/// Returns `ROLE` or `DATABASE_ROLE`.
const char* role_type(std::string_view key);
/// Returns the database that an object is or is in, or zero for any other object of the account.
ObjectId enclosing_database(const Catalog& catalog, const Object& object);
/// Completes an edit of the catalog: an object that was moved or copied to another database loses its grants to the
/// roles of the old one. Throws if such a role would own it.
void confine_database_roles(const Catalog& before, Catalog& after);

}  // namespace firn::catalog
