#pragma once

#include "refresh/graph.h"
#include "storage/store.h"

// The checks on a new or altered dynamic table. `strict` adds Snowflake's limits to Firn's own.
namespace firn::refresh {

/// Checks the table, and returns it compiled, with its fields and its resolved mode.
NodeRef admit(const Graph& graph, catalog::Relation table, std::optional<ObjectId> replaces, bool strict);

/// Checks that the table's frozen region only grows with time, and notes in `table` if it is narrower than `old`'s.
void settle_frozen_region(storage::Store& store, const catalog::Catalog& catalog, const catalog::Relation* old,
                          catalog::Relation& table);
/// Throws if CREATE OR ALTER would change a column's type, other than in size.
void check_new_columns(const catalog::Relation& old, const catalog::Relation& table);

/// Checks whichever of the lag and the warehouses differ from the node's.
void check_change(const Graph& graph, const Node& node, const catalog::DynamicSettings& settings, bool strict);

}  // namespace firn::refresh
