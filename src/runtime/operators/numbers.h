// Arithmetic on columns. NUMBERs run in 64 bits until a value needs more. Each function throws Declined where a result
// does not fit its type.
#pragma once

#include "plan/function.h"
#include "runtime/operators/vector_operations.h"

namespace firn::runtime {

/// `scale` must be no less than the numbers' own.
ColumnVectorRef at_scale(const Typed& numbers, int scale);
/// Returns NUMBERs or FLOATs as FLOATs.
ColumnVectorRef as_floats(const Typed& numbers);

/// The function is Add, Subtract or Multiply. Either side may be one row, not NULL, that stands for all.
ColumnVectorRef calculate(plan::Function function, const Typed& left, const Typed& right, const Type& result);
/// The function is Negate or Abs.
ColumnVectorRef calculate(plan::Function function, const Typed& numbers, const Type& result);
ColumnVector signs(const Typed& numbers);

bool fits_precision(const ColumnVector& numbers, int precision);

}  // namespace firn::runtime
