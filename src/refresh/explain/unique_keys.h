#pragma once

#include "catalog/catalog.h"

// Derives the unique keys of a query as Snowflake does, to list them and to tell what it would refresh incrementally.
namespace firn::refresh {

class Graph;

/// Returns the names of the columns of each key that follows from a dynamic table's query.
std::vector<std::vector<std::string>> derived_keys(const Graph& graph, ObjectId table);

/// Whether Snowflake would derive a unique key for a dynamic table: from GROUP BY, from `QUALIFY ROW_NUMBER() ... = 1`,
/// or from a primary key with RELY that reaches the table unchanged.
bool has_derived_key(const catalog::Catalog& catalog, const catalog::Relation& table);

}  // namespace firn::refresh
