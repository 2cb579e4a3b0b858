// Chooses the width of each time that a kernel gives, so that times without nanoseconds stay in 64 bits.
#pragma once

#include <string>

#include "kernels/kernel.h"
#include "plan/expr.h"

namespace firn::engine::duck {

/// Returns the registered function for a call of `kernel` whose result has this type. That is the kernel's own name,
/// unless it gives a time.
std::string function_for(const std::string& kernel, const plan::Call& call, const Type& type);

/// Returns the kernels that convert between DuckDB's forms of a time, which no plan names.
const kernels::Kernels& time_form_kernels();

}  // namespace firn::engine::duck
