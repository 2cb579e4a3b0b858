#pragma once

#include "refresh/graph.h"
#include "refresh/history/records.h"
#include "storage/store.h"

// Frozen regions: the rows of a dynamic table that refreshes leave alone.
namespace firn::refresh {

/// Whether each row that is in `old` at `then` is certain to be in `next` at `now`. Both are over the same fields.
bool region_keeps_rows(storage::Store& store, const bind::RowTest& old, Instant then, const bind::RowTest& next,
                       Instant now);

/// These return the rows that are inside the frozen region at `time`, and those outside it. `rows` must start with a
/// column for each field.
plan::PlanRef frozen_rows(const Compiled& compiled, const plan::PlanRef& rows, Instant time);
plan::PlanRef active_rows(const Compiled& compiled, const plan::PlanRef& rows, Instant time);

/// A commit counts for the rows that were not yet frozen when it was made. So a refresh from `previous` to `time` must
/// first bring the table to the last commit before each advance of a region: its own, or that of a table downstream.
/// These are the timestamps of those commits, in order.
std::vector<Instant> commits_before_freezing(storage::Store& store, const Graph& graph, const Node& node,
                                             const Progress& previous, Instant time);

}  // namespace firn::refresh
