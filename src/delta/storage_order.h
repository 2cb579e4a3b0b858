// The order and the row ids with which a refresh stage's rows are stored when it is built.
#pragma once

#include "delta/stage.h"

namespace firn::delta {

/// Returns the order of the key that refreshes look rows up by, so that near keys are stored together. It is empty if
/// the rows come in such an order already.
plan::Ordering storage_order(const RefreshStage& stage);

/// Returns `fresh`, a stage's rows, with a leading column that has the id of the row of `stored` with the same
/// identity, if any. `stored` has the same columns by position, and then its row ids.
plan::PlanRef inherit_by_identity(const RefreshStage& stage, const plan::PlanRef& stored, const plan::PlanRef& fresh);

}  // namespace firn::delta
