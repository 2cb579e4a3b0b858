#pragma once

#include "bind/environment.h"
#include "catalog/catalog.h"

namespace firn::introspection {

/// The rows of SHOW PRIMARY KEYS or SHOW UNIQUE KEYS.
bind::Table list_keys(const catalog::Catalog& catalog, const std::vector<const catalog::Relation*>& relations,
                      catalog::Key::Kind kind);
/// The rows of SHOW COLUMNS.
bind::Table list_columns(const catalog::Catalog& catalog, const std::vector<const catalog::Relation*>& relations);

}  // namespace firn::introspection
