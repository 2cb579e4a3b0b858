#pragma once

#include "bind/environment.h"
#include "introspection/views/built_in_view.h"

// The views and table functions of the time that warehouses spend, and of the space that tables take.
namespace firn::introspection {

void list_warehouse_metering(const Subject& subject, execution::Listing& rows);
void list_warehouse_load(const Subject& subject, execution::Listing& rows);
void list_table_storage(const Subject& subject, execution::Listing& rows);
void list_database_storage(const Subject& subject, execution::Listing& rows);

/// Returns the table function WAREHOUSE_METERING_HISTORY, which must not outlive these arguments.
bind::TableFunction warehouse_metering_function(const execution::SessionState& state, Meter& meter);

}  // namespace firn::introspection
