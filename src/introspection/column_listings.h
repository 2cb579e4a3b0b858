#pragma once

#include "bind/environment.h"
#include "catalog/catalog.h"

namespace firn::refresh {
class Graph;
}

// The SHOW statements that list columns and keys.
namespace firn::introspection {

/// Returns the rows of SHOW PRIMARY KEYS or SHOW UNIQUE KEYS. With a graph, the keys that follow from
/// dynamic tables' queries are listed too.
bind::Table list_keys(const catalog::Catalog& catalog, const std::vector<const catalog::Relation*>& relations,
                      catalog::Key::Kind kind, const refresh::Graph* graph = nullptr);
/// Returns the rows of SHOW COLUMNS.
bind::Table list_columns(const catalog::Catalog& catalog, const std::vector<const catalog::Relation*>& relations);

}  // namespace firn::introspection
