// Resource monitors. refresh/scheduling/credits.h counts and enforces their quotas.
#pragma once

#include "bind/names.h"
#include "sql/statement.h"

namespace firn::objects {

/// Returns the monitor that a RESOURCE_MONITOR option names, or zero for none. Throws unless the roles may assign one.
ObjectId assigned_monitor(const bind::Names& names, const sql::Option& option);

}  // namespace firn::objects
