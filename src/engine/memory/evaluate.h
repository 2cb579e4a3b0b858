// Evaluates logic, comparisons, choices and exact arithmetic: what the delta rules write, and the commonest of what
// users do. Every branch is computed for every row, which is safe because a failure only throws Declined.
#pragma once

#include "engine/memory/row_set.h"

namespace firn::engine::memory {

bool can_evaluate(const plan::ExprRef& expr);

/// Requires `can_evaluate`. A long string of the result may lie in the expression. Throws Declined.
ColumnVectorRef evaluate(const plan::ExprRef& expr, const RowSet& row_set);

/// Returns the rows for which a condition is TRUE.
Rows rows_where(const plan::ExprRef& condition, const RowSet& row_set);

/// Returns the same values, in the form of another type of their kind. Throws Declined.
ColumnVectorRef conformed(const ColumnVectorRef& cells, const Type& from, const Type& to);

/// Returns the type in whose form two values compare.
Type common_type(const Type& first, const Type& second);

}  // namespace firn::engine::memory
