// Runs a pipeline on many rows a morsel at a time, so that its columns stay in the cache and both cores work.
#pragma once

#include <optional>
#include <span>

#include "plan/plan.h"
#include "runtime/operators/evaluate.h"

namespace firn::runtime {

/// `pipeline` has filters and projections, of which the first reads `source`, and ends with an aggregation. Returns
/// that one's rows. Returns nothing if there are few rows or many groups, since whole columns then serve as well.
/// Throws Declined.
std::optional<RowSet> aggregate_by_morsels(std::span<const plan::Plan* const> pipeline, const RowSet& source,
                                           Workspace& workspace);

}  // namespace firn::runtime
