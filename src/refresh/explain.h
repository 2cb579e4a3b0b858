#pragma once

#include <string>
#include <vector>

#include "catalog/access.h"
#include "catalog/catalog.h"

namespace firn::refresh {

struct Node;

/// Lines that say how a table is refreshed, operator by operator, and whether Snowflake would do so incrementally.
std::vector<std::string> explain(const Node& node, const catalog::Catalog& catalog, const catalog::Access& access);

}  // namespace firn::refresh
