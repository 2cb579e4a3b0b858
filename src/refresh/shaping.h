#pragma once

#include "refresh/graph.h"
#include "storage/store.h"

// Chooses the shape of a new table's plan from the data in its inputs.
namespace firn::refresh {

/// Admits a new definition, and records in `table` the plan shape that suits the rows which its inputs have now.
NodeRef admit_and_shape(storage::Store& store, const Graph& graph, catalog::Relation& table,
                        std::optional<ObjectId> replaces, bool strict, const Watch& watch);

}  // namespace firn::refresh
