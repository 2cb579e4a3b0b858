#pragma once

#include "plan/expr.h"
#include "types/structured_cast.h"

namespace firn::plan {

/// Returns a cast to a structured type. `args` are those of Cast: the value, then perhaps a time zone and a prefix for
/// errors. The call's arguments are those three, both types as text, and the FieldMatch.
ExprRef structured_cast(Exprs args, const Type& type, FieldMatch match = FieldMatch::ByName);

}  // namespace firn::plan
