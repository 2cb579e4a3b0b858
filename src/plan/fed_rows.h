// Plans of rows that Firn supplies itself.
#pragma once

#include "columns/column_batch.h"
#include "plan/plan.h"

namespace firn::plan {

/// Returns a plan of the feed's rows, in fresh columns.
PlanRef fed_rows(Feed feed);

/// Returns the same rows, of `width` values each. The next block is read on another thread while the last is stored.
Feed::Next reading_ahead(Feed::Next next, std::size_t width);

/// Returns a batch without rows, whose columns are ready for values of these types.
ColumnBatch empty_batch(const std::vector<Type>& types);

/// Returns a plan of the batch's rows, in fresh columns.
PlanRef batch_rows(const std::shared_ptr<const ColumnBatch>& batch, const std::vector<Type>& types);

/// Returns the batch of a plan that `batch_rows` made, and null for any other.
std::shared_ptr<const ColumnBatch> batch_of(const Plan& plan);

}  // namespace firn::plan
