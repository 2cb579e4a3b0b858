// Where the values of some columns go in a plan.
#pragma once

#include <map>

#include "plan/plan.h"

namespace firn::execution {

/// For each column, the calls that take its values. A null entry means that the plan returns them.
using ColumnUses = std::map<plan::ColumnId, plan::Exprs>;

/// Follows the columns through subqueries, unions and renamings. With `through_text`, it also follows them through
/// every function that makes text of them, such as COALESCE or TRIM.
ColumnUses uses_of(const plan::PlanRef& plan, const plan::ColumnSet& columns, bool through_text);

}  // namespace firn::execution
