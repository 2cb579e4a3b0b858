#pragma once

#include "introspection/views/built_in_view.h"

// ACCOUNT_USAGE.ACCESS_HISTORY.
namespace firn::introspection {

void list_accesses(const Subject& subject, execution::Listing& rows);

}  // namespace firn::introspection
