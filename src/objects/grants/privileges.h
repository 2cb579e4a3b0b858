// The privileges on each kind of object, from its descriptor. An empty kind stands for the account.
#pragma once

#include "sql/statement.h"

namespace firn::objects {

/// Returns the privileges that GRANT ALL gives.
std::vector<std::string> all_privileges(std::optional<sql::ObjectKind> kind);
/// Returns the privilege's name as it is stored. Throws unless the kind has it, in Firn or in Snowflake.
std::string checked_privilege(std::optional<sql::ObjectKind> kind, const sql::Identifier& privilege);

}  // namespace firn::objects
