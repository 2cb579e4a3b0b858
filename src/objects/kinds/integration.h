// What other kinds of object need of notification integrations.
#pragma once

#include "bind/names.h"
#include "sql/statement.h"

namespace firn::objects {

/// Returns the stored name of the integration that an option such as ERROR_INTEGRATION gives, or an empty string for
/// UNSET. Throws unless it is a notification integration on which the roles have USAGE.
std::string notification_integration(const bind::Names& names, const sql::Option& option);

}  // namespace firn::objects
