#pragma once

#include <functional>

#include "base/optimizations.h"
#include "delta/stage.h"
#include "plan/changes.h"

namespace firn::delta {

/// One input of a refresh, at its two ends.
struct InputSpan {
  plan::TableState before, after;
  /// Whether any row version was written, or removed, in between.
  bool has_inserts = false;
  bool has_deletes = false;
  /// Whether a row can be among both.
  bool has_updates = false;
};

/// What one refresh covers.
struct Interval {
  /// For each scan of a table or of an earlier stage.
  std::function<InputSpan(const plan::Scan&)> span_of;
  /// The clock. They are equal if none of its readings has changed.
  Instant before, after;
  Optimizations optimizations;
};

/// The rows of a stage to write and delete. A row whose identity stays keeps its id, and one that does not differ is
/// left out. `stored` is the stage's state before the refresh. No row is read or written for which `frozen`, a
/// condition on the stored columns, is true.
plan::Changes stage_change(const RefreshStage& stage, const plan::TableState& stored, const Interval& interval,
                           const plan::ExprRef& frozen = plan::boolean(false));

/// The plan with its scans and its clock at the end of the interval.
plan::PlanRef at_end(const plan::PlanRef& plan, const Interval& interval);

}  // namespace firn::delta
