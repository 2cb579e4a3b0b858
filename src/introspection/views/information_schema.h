#pragma once

#include "introspection/views/built_in_view.h"

// The views of each database's INFORMATION_SCHEMA.
namespace firn::introspection {

std::span<const BuiltInView> information_views();

/// Returns the rows of a view in the INFORMATION_SCHEMA of a database, or with zero of the SNOWFLAKE database.
/// `reader` has no database yet. Throws if Firn has no view of this name.
bind::Table information_schema_view(const Subject& reader, ObjectId database, const sql::Name& name);

}  // namespace firn::introspection
