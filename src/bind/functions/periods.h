// Periods of the calendar, with weeks as the session's WEEK_START and WEEK_OF_YEAR_POLICY have them. Each function
// takes wall-clock values: a DATE, TIME or TIMESTAMP_NTZ.

#pragma once

#include "bind/scalar_context.h"
#include "types/calendar.h"

namespace firn::bind {

/// Returns whether the part is the ISO week or year, which `period_start` and `period_end` take besides the units.
bool is_iso_period(DatePart part);

plan::ExprRef period_start(DatePart unit, const plan::ExprRef& time, const ScalarContext& context);
/// Returns the period's last day.
plan::ExprRef period_end(DatePart unit, const plan::ExprRef& time, const ScalarContext& context);
/// Returns how many periods begin after `from`, up to `to`.
plan::ExprRef count_periods(DatePart unit, const plan::ExprRef& from, const plan::ExprRef& to, const Type& type,
                            const ScalarContext& context);
/// Requires a part that Function::Extract takes.
plan::ExprRef calendar_part(DatePart part, const plan::ExprRef& time, const Type& type, const ScalarContext& context);

}  // namespace firn::bind
