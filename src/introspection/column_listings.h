#pragma once

#include "bind/environment.h"
#include "catalog/catalog.h"

// The SHOW statements that list columns and keys.
namespace firn::introspection {

/// Returns the rows of SHOW PRIMARY KEYS or SHOW UNIQUE KEYS.
bind::Table list_keys(const catalog::Catalog& catalog, const std::vector<const catalog::Relation*>& relations,
                      catalog::Key::Kind kind);
/// Returns the rows of SHOW COLUMNS.
bind::Table list_columns(const catalog::Catalog& catalog, const std::vector<const catalog::Relation*>& relations);

}  // namespace firn::introspection
