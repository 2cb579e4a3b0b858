// How a stage's rows are laid down when it is built.
#pragma once

#include "delta/stage.h"

namespace firn::delta {

/// By the key that refreshes look them up with, so that near keys lie together. Empty if they come in such an order.
plan::Ordering storage_order(const RefreshStage& stage);

/// `fresh`, a stage's rows, after a column with the id of the row of `stored` that has the same identity, if one has.
/// `stored` has the same columns by position, and then its row ids.
plan::PlanRef inherit_by_identity(const RefreshStage& stage, const plan::PlanRef& stored, const plan::PlanRef& fresh);

}  // namespace firn::delta
