#pragma once

#include "bind/environment.h"
#include "bind/names.h"
#include "storage/store.h"

// The views of each database's INFORMATION_SCHEMA.
namespace firn::introspection {

/// Returns the rows of a view in a database's INFORMATION_SCHEMA. Throws if Firn has no view of this name.
bind::Table information_schema_view(storage::Store& store, const bind::Names& names, const std::string& user,
                                    ObjectId database, const sql::Name& name);

}  // namespace firn::introspection
