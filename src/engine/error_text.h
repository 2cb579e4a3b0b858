// What every engine needs to carry an error through its SQL.
#pragma once

#include "plan/expr.h"

namespace firn::engine {

/// An ErrorCode points to its SQLSTATE, so each is kept for good.
ErrorCode lasting_code(int number, std::string_view sqlstate);
/// The user's words and their line, as a message gives them.
std::string quoted(const plan::Origin& origin);

}  // namespace firn::engine
