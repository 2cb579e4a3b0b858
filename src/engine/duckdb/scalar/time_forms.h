// Chooses the width of each time that a kernel gives, so that times without nanoseconds stay in 64 bits.
#pragma once

#include <string>

#include "plan/expr.h"

namespace firn::engine::duck {

/// The registered function for a call of `kernel` whose result has this type. That is the kernel's own name, unless it
/// gives a time.
std::string function_for(const std::string& kernel, const plan::Call& call, const Type& type);

}  // namespace firn::engine::duck
