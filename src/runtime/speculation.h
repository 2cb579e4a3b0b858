// Whether a statement's rows are few is known only once they are computed. These rules say when it is worth computing
// them into memory, at the risk of having to start again.
#pragma once

#include <functional>

#include "plan/plan.h"

namespace firn::runtime {

using RowsInTable = std::function<std::int64_t(StorageId)>;

/// Returns whether the plan may have no more than `most_rows`, and little is lost if it turns out to have more.
bool is_worth_trying(const plan::PlanRef& plan, std::size_t most_rows, const RowsInTable& rows_in);

/// Whether the node draws from a sequence.
bool draws_numbers(const plan::Plan& node);

}  // namespace firn::runtime
