#pragma once

#include "plan/changes.h"

// Comparing rows that have no identity in common, as multisets of values. In each function `stored` has the columns
// that are compared and then a row id, and `fresh` starts with the same columns.
namespace firn::delta {

/// Returns the changes that turn `stored` into `fresh`.
plan::Changes change_by_value(const plan::PlanRef& stored, const plan::PlanRef& fresh);
/// Returns the changes that replace some rows of `stored`, those of `old`, by `fresh`. Rows that are in both stay.
plan::Changes change_by_replacing(const plan::PlanRef& stored, const plan::PlanRef& old, const plan::PlanRef& fresh);
/// Does as `change_by_value`, except that a row which leaves and one which arrives with the same `key`, of the columns
/// of `stored`, make an update. The result is right whether or not the key is unique.
plan::Changes change_by_key(const plan::PlanRef& stored, const plan::PlanRef& fresh, const plan::Columns& key);

/// Returns `fresh` with a leading column of row ids. Each row takes the id of a stored row that is equal in `common`,
/// or NULL, and no id is used twice. Here `stored` has the columns of `common`, which may be anywhere in `fresh`.
plan::PlanRef inherit_row_ids(const plan::PlanRef& stored, const plan::PlanRef& fresh, const plan::Columns& common);

/// Returns a plan with one row, which counts the rows that `stored` lacks and those that it has too many. Floats may
/// differ by rounding.
plan::PlanRef count_differences(const plan::PlanRef& stored, const plan::PlanRef& fresh);

}  // namespace firn::delta
