#pragma once

// Reads the versions of a dynamic table from before a column changed its type.

#include "catalog/catalog.h"
#include "plan/plan.h"

namespace firn::bind {

/// What becomes of an old value that the column's present type cannot hold.
enum class Unconvertible : std::uint8_t { Fails, IsNull };

/// Returns the plan with each scan of a dynamic table also reading the fields that held its columns under earlier
/// types, so that it can be run on any version of that table.
plan::PlanRef with_former_fields(const catalog::Catalog& catalog, const plan::PlanRef& rows, Unconvertible rule);

}  // namespace firn::bind
