#pragma once

#include "catalog/catalog.h"
#include "plan/plan.h"

// Which columns of a query's result can be NULL, as drivers report it.
namespace firn::execution {

/// Returns false only for a column that comes unchanged from a table's NOT NULL column, and that no outer join pads.
bool is_nullable(const catalog::Catalog& catalog, const plan::PlanRef& plan, plan::ColumnId column);

}  // namespace firn::execution
