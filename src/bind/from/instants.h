#pragma once

#include "plan/build.h"

// A TIMESTAMP_TZ is compared by its instant, also inside a VARIANT, while a plan's keys tell apart values with
// different offsets.
namespace firn::bind {

inline bool may_have_offset(const Type& type) {
  return type.kind == TypeKind::TimestampTz || type.is_semi_structured();
}
/// Returns what to group or sort by: the value without its offsets.
plan::ExprRef as_key(const plan::ExprRef& value);
/// Returns the value whose minimum a group shows. It is NULL for a VARIANT without an instant, which is its own key, so
/// that deleting such a row does not make a refresh read the group again.
plan::ExprRef with_offsets(const plan::ExprRef& value);
/// Returns what a group shows, given its key and the minimum of `with_offsets`.
plan::ExprRef shown_key(const plan::ExprRef& key, const plan::ExprRef& least);
/// Does as plan::aggregate, but groups by `as_key` of each key. Such a key comes out in a fresh column, as its group's
/// least value.
plan::PlanRef aggregate_by_value(const plan::PlanRef& rows, const plan::Columns& keys,
                                 std::vector<plan::AggregateCall> calls = {});

}  // namespace firn::bind
