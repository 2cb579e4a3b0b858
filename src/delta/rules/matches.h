#pragma once

#include "delta/rules/delta.h"

namespace firn::delta {

/// What a join that gives single rows of its left side must look at, besides the changes of both sides.
struct Affected {
  /// The kept left rows whose result may differ.
  plan::PlanRef kept;
  /// The kept right rows that decide the result for those and for the changed left rows. A row may come twice.
  plan::PlanRef kept_partners;
};

/// Returns kept rows of `right` among which each of the `left` rows has a match, if it has a kept one at all.
plan::PlanRef witnesses(const SimpleMatch& match, const Delta& right, const plan::PlanRef& left);

/// Returns what a semi, anti or mark join must look at.
Affected affected_tests(const SimpleMatch& match, const Delta& left, const Delta& right);

}  // namespace firn::delta
