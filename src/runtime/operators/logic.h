// Comparisons and three-valued logic on columns. A truth is 1 or 0, and a NULL's is 0.
#pragma once

#include "plan/function.h"
#include "runtime/operators/vector_operations.h"

namespace firn::runtime {

/// The columns must be in the form in which they compare. Either may be one row, not NULL, that stands for all.
ColumnVector compared(plan::Function comparison, const ColumnVector& left, const ColumnVector& right);
/// Computes AND or OR.
ColumnVector connected(const ColumnVector& left, const ColumnVector& right, bool is_or);
ColumnVector negated(const ColumnVector& truths);
/// Computes IS NULL.
ColumnVector null_flags(const ColumnVector& values);

/// Returns the rows that are TRUE.
Rows rows_of(const ColumnVector& truths);
/// Removes from `rows`, which has an element for each truth, those that are TRUE, and returns them.
Rows take_where(const ColumnVector& truths, Rows& rows);

}  // namespace firn::runtime
