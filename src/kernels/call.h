// Runs the kernel of a plan's function on columns in memory, with no engine.
#pragma once

#include <cstddef>
#include <span>

#include "columns/column_vector.h"
#include "plan/function.h"

namespace firn::kernels {

struct Argument {
  const ColumnVector* values;
  Type type;
};

/// Whether `call` can compute the function with a result of this type. There is no kernel for logic, comparisons,
/// choices and sums, which the runtime computes itself.
bool can_call(plan::Function function, const Type& result);

/// Takes the arguments that plan/function.h describes, each with `rows` rows. One that a plan always has as a literal
/// must be the same in all rows. The result's long strings go into `arena`. Throws the first failing row's error.
ColumnVector call(plan::Function function, std::span<const Argument> arguments, const Type& result, std::size_t rows,
                  StringArena& arena);

}  // namespace firn::kernels
