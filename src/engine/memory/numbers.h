// Exact arithmetic on columns of NUMBER. It runs in 64 bits until a value needs more. Each function throws Declined
// where a result does not fit its type, so that any error is the engine's own.
#pragma once

#include "engine/memory/vector_operations.h"
#include "plan/function.h"

namespace firn::engine::memory {

struct Numbers {
  ColumnVectorRef cells;
  int scale = 0;
};

/// `scale` must be no less than the numbers' own.
ColumnVectorRef at_scale(const Numbers& numbers, int scale);

/// The function is Add, Subtract, Multiply or Divide.
ColumnVectorRef calculate(plan::Function function, const Numbers& left, const Numbers& right, const Type& result);

void require_precision(const ColumnVector& cells, int precision);

/// Marks the rows where either is NULL.
Buffer<std::uint8_t> either_null(const ColumnVector& first, const ColumnVector& second);

}  // namespace firn::engine::memory
