#pragma once

#include "delta/stage.h"

namespace firn::delta {

/// Throws NoRule unless each row of the recursion's step comes from exactly one row of the round before.
void require_linear(const plan::Recursive& node);

/// Returns the stage that stores a linear recursion. Its anchor and its step must be stateless. `own` is the scan,
/// without its hidden fields, by which it reads its own rows.
RefreshStage recursion_stage(const plan::Plan& recursion, plan::Scan own);

}  // namespace firn::delta
