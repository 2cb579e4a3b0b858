#include "bind/functions/periods.h"

#include "bind/coercion.h"
#include "bind/functions/lowering.h"
#include "bind/functions/operators.h"

namespace firn::bind {
namespace {

using plan::ExprRef;
using plan::Function;

/// Returns the days from Monday, where the primitives start a week, to the session's first day. It is zero for other
/// units.
int days_late(DatePart unit, const ScalarContext& context) {
  return unit == DatePart::Week ? std::max(context.environment.conventions().week_start - 1, 0) : 0;
}

ExprRef moved(const ExprRef& time, int days) {
  return days == 0 ? time
                   : plan::call(Function::AddTime, {code_of(DatePart::Day), plan::integer(days), time}, time->type);
}

ExprRef ordinal(DatePart unit, const ExprRef& from, const ExprRef& to, const Type& type, const ScalarContext& context) {
  const ExprRef before = count_periods(unit, from, to, Type::number(2), context);
  return explicit_cast(bind_arithmetic(Arithmetic::Add, before, number_literal("1"), context), type, context);
}

ExprRef first_of(DatePart unit, const ExprRef& time) {
  return plan::call(Function::TruncateTime, {code_of(unit), time}, time->type);
}

ExprRef last_of(DatePart unit, const ExprRef& time) {
  return plan::call(Function::LastDay, {code_of(unit), time}, Type::date());
}

/// An ISO week belongs to the year of its Thursday. That year's weeks run from 4 January's to 28 December's.
ExprRef thursday_of(const ExprRef& time) { return moved(first_of(DatePart::Week, time), 3); }

}  // namespace

bool is_iso_period(DatePart part) { return part == DatePart::WeekIso || part == DatePart::YearOfWeekIso; }

ExprRef period_start(DatePart unit, const ExprRef& time, const ScalarContext& context) {
  if (unit == DatePart::WeekIso) return first_of(DatePart::Week, time);
  if (unit == DatePart::YearOfWeekIso)
    return first_of(DatePart::Week, moved(first_of(DatePart::Year, thursday_of(time)), 3));
  const int late = days_late(unit, context);
  return moved(first_of(unit, moved(time, -late)), late);
}

ExprRef period_end(DatePart unit, const ExprRef& time, const ScalarContext& context) {
  if (unit == DatePart::WeekIso) return last_of(DatePart::Week, time);
  if (unit == DatePart::YearOfWeekIso)
    return last_of(DatePart::Week, moved(last_of(DatePart::Year, thursday_of(time)), -3));
  const int late = days_late(unit, context);
  return moved(last_of(unit, moved(time, -late)), late);
}

ExprRef count_periods(DatePart unit, const ExprRef& from, const ExprRef& to, const Type& type,
                      const ScalarContext& context) {
  const int late = days_late(unit, context);
  return plan::call(Function::CountTime, {code_of(unit), moved(from, -late), moved(to, -late)}, type);
}

ExprRef calendar_part(DatePart part, const ExprRef& time, const Type& type, const ScalarContext& context) {
  const Conventions& rules = context.environment.conventions();
  const auto plain = [&](DatePart which, const ExprRef& of) {
    return plan::call(Function::Extract, {code_of(which), of}, type);
  };
  const int late = days_late(DatePart::Week, context);
  if (part == DatePart::DayOfWeek && rules.week_start != 0) return plain(DatePart::DayOfWeekIso, moved(time, -late));
  const bool from_new_year = rules.week_of_year_policy == 1;
  if ((part != DatePart::Week && part != DatePart::YearOfWeek) || (late == 0 && !from_new_year))
    return plain(part, time);
  // Otherwise a week belongs to the year of its fourth day, and the first week is the one with 4 January.
  const ExprRef day = from_new_year ? time : moved(period_start(DatePart::Week, time, context), 3);
  if (part == DatePart::YearOfWeek) return plain(DatePart::Year, day);
  return ordinal(DatePart::Week, moved(period_start(DatePart::Year, day, context), from_new_year ? 0 : 3), day, type,
                 context);
}

}  // namespace firn::bind
