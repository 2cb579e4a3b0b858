// What every engine needs to carry an error through its SQL.
#pragma once

#include "plan/expr.h"

namespace firn::engine {

/// An ErrorCode only points to its SQLSTATE, so this function keeps each SQLSTATE for the life of the process.
ErrorCode lasting_code(int number, std::string_view sqlstate);
/// Returns the user's words and their line, as a message gives them.
std::string quoted(const plan::Origin& origin);

}  // namespace firn::engine
