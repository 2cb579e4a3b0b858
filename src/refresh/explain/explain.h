#pragma once

#include <string>
#include <vector>

#include "catalog/access.h"
#include "catalog/catalog.h"
#include "refresh/explain/plan_level.h"

// The text of EXPLAIN for a dynamic table.
namespace firn::refresh {

struct Node;

/// Returns lines that say how a table is refreshed, operator by operator, and whether Snowflake would do so
/// incrementally.
std::vector<std::string> explain(const Node& node, const catalog::Catalog& catalog, const catalog::Access& access,
                                 PlanLevel level);

}  // namespace firn::refresh
