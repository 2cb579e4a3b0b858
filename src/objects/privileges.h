#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sql/expr.h"

// The privileges that each kind of object has. A kind is as GRANT spells it.
namespace firn::session {

/// What GRANT ALL gives.
std::vector<std::string> all_privileges(std::string_view kind);
/// The privilege's name as it is stored. Throws unless the kind has it, in Firn or in Snowflake.
std::string checked_privilege(std::string_view kind, const sql::Identifier& privilege);

}  // namespace firn::session
