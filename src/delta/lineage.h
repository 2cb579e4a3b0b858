#pragma once

#include <set>
#include <utility>

#include "plan/plan.h"

namespace firn::delta {

/// Where a column's values come from.
struct Lineage {
  std::set<std::pair<ObjectId, FieldId>> fields;
  /// Whether any value is computed, and not just a copy of one of `fields` or an outer join's NULL.
  bool computed = false;
  /// Whether any value depends on the result of an aggregate or window function.
  bool summarises = false;
};

Lineage lineage_of(const plan::PlanRef& plan, const plan::Column& column);

}  // namespace firn::delta
