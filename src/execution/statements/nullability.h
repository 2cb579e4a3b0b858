#pragma once

#include "catalog/catalog.h"
#include "plan/plan.h"

namespace firn::execution {

/// False only for a column that comes unchanged, and never padded, from a table's NOT NULL column.
bool is_nullable(const catalog::Catalog& catalog, const plan::PlanRef& plan, plan::ColumnId column);

}  // namespace firn::execution
