#pragma once

// Plans the incremental refresh of one refresh stage.

#include <functional>

#include "base/optimizations.h"
#include "delta/stage.h"
#include "plan/changes.h"

namespace firn::delta {

/// The states of one input table at the start and at the end of a refresh's interval.
struct InputSpan {
  plan::TableState before, after;
  /// Whether any row version was written, or removed, in between.
  bool has_inserts = false;
  bool has_deletes = false;
  /// Whether one row can have been both removed and written, that is, updated.
  bool has_updates = false;
  /// About how many rows the table has, which decides the order of joins.
  std::int64_t rows = 0;
};

/// The changes that one refresh covers: those of each input, and that of the clock.
struct Interval {
  /// Returns the span for a scan of a table or of an earlier refresh stage.
  std::function<InputSpan(const plan::Scan&)> span_of;
  /// The clock at both ends. They are equal if no expression of the clock in the query has changed its value.
  Instant before, after;
  Optimizations optimizations;
  /// Whether the engine has ordered indexes, in which rules can seek single rows.
  bool seeks = false;
  /// Whether so many rows have changed that it is quicker to compute their groups again than to seek for each.
  bool is_large = false;
  /// A recursion is refreshed one depth at a time. Its own span is then that of the write to the depth before.
  std::optional<std::int64_t> depth;
};

/// Returns the rows to write and delete in a refresh stage. A row whose identity stays keeps its id, and one that does
/// not differ is left out. `stored` is the stage's state before the refresh. No row is read or written for which
/// `frozen`, a condition on the stored columns, is true.
plan::Changes stage_change(const RefreshStage& stage, const plan::TableState& stored, const Interval& interval,
                           const plan::ExprRef& frozen = plan::boolean(false));

/// Returns a plan of the depths at which the change of its inputs alone would change a recursion's stage.
plan::PlanRef changed_depths(const RefreshStage& stage, const Interval& interval);

/// Returns the plan with its scans and its clock at the end of the interval.
plan::PlanRef at_end(const plan::PlanRef& plan, const Interval& interval);

}  // namespace firn::delta
