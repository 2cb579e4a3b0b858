#pragma once

#include <map>

#include "plan/plan.h"

// The clock in a dynamic table's query is one more input: a single value, the data timestamp.
namespace firn::delta {

bool reads_clock(const plan::ExprRef& expr);
/// Returns whether the expression reads the clock and nothing else, like `CURRENT_DATE - 7`.
bool is_clock_only(const plan::ExprRef& expr);
plan::ExprRef at_time(const plan::ExprRef& expr, Instant time);
plan::PlanRef at_time(const plan::PlanRef& plan, Instant time);

/// Returns the largest parts of a plan's expressions that are clock-only. While none changes its value, time changes no
/// row.
plan::Exprs clock_readings(const plan::PlanRef& plan);
/// Returns a condition that is true if any of `readings` differs between the two instants.
plan::ExprRef any_moved(const plan::Exprs& readings, Instant before, Instant after);

/// Returns the clock-only expression that every row has in `column`, or null. Such an audit column need not be stored.
plan::ExprRef audit_expression(const plan::PlanRef& plan, const plan::Column& column);

/// Returns a condition that holds for each row on which `predicate` can differ between two instants, in the form of
/// ranges that prune a scan. Returns null if the predicate uses the clock other than by comparing with it.
plan::ExprRef crossing_ranges(const plan::ExprRef& predicate, Instant before, Instant after);

}  // namespace firn::delta
