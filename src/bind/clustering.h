#pragma once

// Applies a table's CLUSTER BY to the rows that are written to it.

#include "catalog/catalog.h"
#include "plan/plan.h"

namespace firn::bind {

/// Sorts `rows`, which start with a column for each of `fields`, by the table's CLUSTER BY. They stay as they are if it
/// has none, if its keys do not bind to those fields, or if they are written out as VALUES.
plan::PlanRef clustered(const catalog::Catalog& catalog, const catalog::Relation& table,
                        const std::vector<catalog::Field>& fields, const plan::PlanRef& rows);

}  // namespace firn::bind
