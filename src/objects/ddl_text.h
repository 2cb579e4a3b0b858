#pragma once

#include <string>
#include <string_view>

#include "bind/names.h"

namespace firn::session {

/// GET_DDL: the statements that would create an object, and all that is in it. `kind` and `name` are as typed.
std::string ddl_text(const bind::Names& names, std::string_view kind, std::string_view name, bool qualified);

/// `DOWNSTREAM`, or the duration.
std::string lag_text(const catalog::DynamicSettings& settings);

}  // namespace firn::session
