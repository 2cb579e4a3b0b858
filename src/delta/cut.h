#pragma once

#include "delta/prepare/passes.h"
#include "delta/stage.h"

namespace firn::delta {

/// Prepares a query and cuts it at each stateful operator. Its ties must be broken already, and `fields` says where
/// each of its columns is stored. Throws NoRule.
Stages cut_into_stages(const plan::PlanRef& query, const std::vector<FieldId>& fields, const Rewrites& rewrites = {});

}  // namespace firn::delta
