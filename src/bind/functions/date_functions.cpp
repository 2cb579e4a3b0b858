// The date and time functions.

#include <limits>

#include "base/strings.h"
#include "bind/coercion.h"
#include "bind/functions/definition.h"
#include "bind/functions/lowering.h"
#include "bind/functions/operators.h"
#include "bind/functions/periods.h"
#include "types/decimal.h"
#include "types/time_zone.h"

namespace firn::bind {
namespace {

using plan::ExprRef;
using plan::Exprs;
using plan::Function;

constexpr Type kWallClock = Type::timestamp_ntz();

DatePart part_at(const Invocation& call, std::size_t index) {
  return static_cast<DatePart>(constant_integer(call[index]).value_or(0));
}

DatePart unit_at(const Invocation& call, std::size_t index) {
  if (!is_unit(part_at(call, index))) throw call.error("the date part must be a unit of time, such as DAY or HOUR");
  return part_at(call, index);
}

void require_date_for(DatePart unit, const ExprRef& value, const ScalarContext& context) {
  if (value->type.kind == TypeKind::Time && is_day_or_longer(unit)) {
    throw compilation_error(errc::kInvalidValue, "A TIME has no days, weeks, months or years.", context.location);
  }
}

bool is_zoned(const Type& type) { return type.kind == TypeKind::TimestampLtz || type.kind == TypeKind::TimestampTz; }

/// Changes the value's local time. A TIMESTAMP_TZ keeps its offset, and a TIMESTAMP_LTZ follows its zone.
ExprRef change_wall_clock(const ExprRef& value, const ScalarContext& context,
                          const std::function<ExprRef(const ExprRef&)>& change) {
  ExprRef changed = change(wall_clock(value, context));
  const Type type{value->type.kind, 0, changed->type.scale};
  if (type.kind == TypeKind::TimestampLtz) return explicit_cast(changed, type, context);
  if (type.kind != TypeKind::TimestampTz) return changed;
  return plan::call(Function::WithOffset, {changed, plan::call(Function::ZoneOffset, {value}, kCount)}, type);
}

/// Returns a zoned value in UTC, where no hour is skipped or repeated.
ExprRef instant_of(const ExprRef& value, const ScalarContext& context) {
  return is_zoned(value->type) ? explicit_cast(value, Type::timestamp_ltz(), context) : value;
}

/// Returns the nanoseconds of a time past its last whole microsecond.
ExprRef odd_nanoseconds(const ExprRef& time, const ScalarContext& context) {
  const ExprRef of_second = plan::call(Function::Extract, {code_of(DatePart::Nanosecond), time}, Type::number(9));
  return bind_arithmetic(Arithmetic::Modulo, of_second, number_literal("1000"), context);
}

/// Combines microseconds and nanoseconds. The primitives count microseconds, since a count of nanoseconds may need more
/// than 64 bits.
ExprRef in_nanoseconds(const ExprRef& micros, const ExprRef& nanos, const ScalarContext& context) {
  const ExprRef whole = bind_arithmetic(Arithmetic::Multiply, micros, number_literal("1000"), context);
  return explicit_cast(bind_arithmetic(Arithmetic::Add, whole, nanos, context), whole->type, context);
}

bool counts_from_epoch(DatePart part) { return part >= DatePart::EpochSecond && part <= DatePart::EpochNanosecond; }

Type part_type(DatePart part) {
  if (part == DatePart::Year || part == DatePart::YearOfWeek || part == DatePart::YearOfWeekIso ||
      part == DatePart::DayOfYear)
    return Type::number(4);
  const bool fraction = part >= DatePart::Millisecond && part <= DatePart::Nanosecond;
  if (fraction) return Type::number(9);
  return counts_from_epoch(part) ? kCount : Type::number(2);
}

ExprRef extract(DatePart part, const ExprRef& value, const ScalarContext& context) {
  require_date_for(part, value, context);
  if (part == DatePart::EpochNanosecond) {
    return in_nanoseconds(extract(DatePart::EpochMicrosecond, value, context),
                          odd_nanoseconds(instant_of(value, context), context), context);
  }
  if (part == DatePart::ZoneHour || part == DatePart::ZoneMinute) {
    const ExprRef offset =
        plan::call(Function::ZoneOffset, {explicit_cast(value, Type::timestamp_tz(), context)}, Type::number(4));
    if (part == DatePart::ZoneMinute) return bind_arithmetic(Arithmetic::Modulo, offset, number_literal("60"), context);
    const ExprRef hours = bind_arithmetic(Arithmetic::Divide, offset, number_literal("60"), context);
    return plan::call(Function::Round, {hours, plan::integer(0), code_of(Rounding::TowardZero)}, Type::number(4));
  }
  const ExprRef time = counts_from_epoch(part) ? instant_of(value, context) : wall_clock(value, context);
  return calendar_part(part, time, part_type(part), context);
}

template <DatePart Part>
ExprRef part_of(const Invocation& call) {
  return extract(Part, call[0], call.context);
}

ExprRef difference(const Invocation& call) {
  const DatePart unit = unit_at(call, 0);
  const Exprs ends = unify({call[1], call[2]}, call.context);
  require_date_for(unit, ends[0], call.context);
  const auto seen = is_day_or_longer(unit) ? wall_clock : instant_of;
  const ExprRef from = seen(ends[0], call.context);
  const ExprRef to = seen(ends[1], call.context);
  ExprRef count = count_periods(unit, from, to, unit <= DatePart::Hour ? Type::number(9) : kCount, call.context);
  if (unit != DatePart::Nanosecond) return count;
  const ExprRef odd = bind_arithmetic(Arithmetic::Subtract, odd_nanoseconds(to, call.context),
                                      odd_nanoseconds(from, call.context), call.context);
  return in_nanoseconds(count, odd, call.context);
}

/// Returns a unit, or an ISO week or year.
DatePart period_at(const Invocation& call, std::size_t index) {
  return is_iso_period(part_at(call, index)) ? part_at(call, index) : unit_at(call, index);
}

ExprRef truncate_to(const Invocation& call) {
  const DatePart period = period_at(call, 0);
  const DatePart unit = is_iso_period(period) ? DatePart::Week : period;
  require_date_for(unit, call[1], call.context);
  const auto start = [&](const ExprRef& time) { return period_start(period, time, call.context); };
  if (call[1]->type.kind != TypeKind::TimestampLtz || is_day_or_longer(unit) ||
      call.context.environment.time_zone() == kUtc) {
    return change_wall_clock(call[1], call.context, start);
  }
  // Keeping the offset tells apart the two hours that read alike when clocks go back.
  const ExprRef zoned = explicit_cast(call[1], Type::timestamp_tz(), call.context);
  return explicit_cast(change_wall_clock(zoned, call.context, start), call[1]->type, call.context);
}

ExprRef last_day_of(const Invocation& call) {
  const DatePart period = period_at(call, 1);
  if (!is_day_or_longer(period) && !is_iso_period(period)) throw call.error("the date part must be a day or longer");
  return period == DatePart::Day ? call[0] : period_end(period, call[0], call.context);
}

ExprRef days_to_month_end(const ExprRef& wall) {
  const ExprRef last = plan::call(Function::LastDay, {code_of(DatePart::Month), wall}, Type::date());
  return plan::call(Function::CountTime, {code_of(DatePart::Day), wall, last}, Type::number(2));
}

ExprRef is_month_end(const ExprRef& wall) {
  return plan::compare(Function::Equal, days_to_month_end(wall), plan::integer(0));
}

ExprRef add_months(const Invocation& call) {
  return change_wall_clock(call[0], call.context, [&](const ExprRef& wall) {
    const ExprRef moved = add_time(DatePart::Month, call[1], wall, call.context);
    return plan::if_else(is_month_end(wall), add_time(DatePart::Day, days_to_month_end(moved), moved, call.context),
                         moved);
  });
}

ExprRef months_between(const Invocation& call) {
  const ExprRef to = wall_clock(call[0], call.context);
  const ExprRef from = wall_clock(call[1], call.context);
  const auto compute = [&](Arithmetic op, const ExprRef& a, const ExprRef& b) {
    return bind_arithmetic(op, a, b, call.context);
  };
  const auto into_month = [&](const ExprRef& time) {
    return call.apply("DATEDIFF", {plan::text("second"), call.apply("DATE_TRUNC", {plan::text("month"), time}), time});
  };
  const ExprRef months = call.apply("DATEDIFF", {plan::text("month"), from, to});
  const ExprRef rest = compute(Arithmetic::Divide, compute(Arithmetic::Subtract, into_month(to), into_month(from)),
                               plan::integer(std::int64_t{31} * 86400));
  const ExprRef same_day = plan::compare(Function::Equal, extract(DatePart::Day, to, call.context),
                                         extract(DatePart::Day, from, call.context));
  const ExprRef whole = plan::any_of({same_day, plan::all_of({is_month_end(to), is_month_end(from)})});
  return bind_case(nullptr, {{whole, months}}, compute(Arithmetic::Add, months, rest), call.context);
}

/// Adds the arguments from `first` on, as hours, minutes, seconds and nanoseconds.
ExprRef add_clock_parts(const Invocation& call, std::size_t first, ExprRef time) {
  for (const DatePart unit : {DatePart::Hour, DatePart::Minute, DatePart::Second, DatePart::Nanosecond}) {
    const ExprRef& count = call[first++];
    if (unit != DatePart::Nanosecond || constant_integer(count) != 0) time = add_time(unit, count, time, call.context);
  }
  return time;
}

ExprRef in_zone(const ExprRef& value, const ExprRef& zone, const Type& type) {
  return plan::call(Function::Cast, {value, zone}, type);
}

ExprRef timestamp_from_parts(const Invocation& call, const Type& target) {
  const bool of_date_and_time = call.args.size() == 2;
  if (!of_date_and_time && !call.has(5)) throw call.error("it takes a date and a time, or at least six parts");
  if (call.has(7) && target.kind != TypeKind::TimestampTz)
    throw call.error("only TIMESTAMP_TZ_FROM_PARTS takes a time zone");
  ExprRef wall;
  if (of_date_and_time) {
    const ExprRef nanos =
        extract(DatePart::EpochNanosecond, implicit_cast(call[1], Type::time(), call.context), call.context);
    wall = add_time(DatePart::Nanosecond, nanos, implicit_cast(call[0], Type::date(), call.context), call.context);
  } else {
    Invocation parts{call.name, {}, call.context};
    for (std::size_t i = 0; i < 7; ++i)
      parts.args.push_back(call.has(i) ? to_integer(call[i], call.context) : plan::integer(0));
    wall = add_clock_parts(parts, 3, call.apply("DATE_FROM_PARTS", {parts[0], parts[1], parts[2]}));
  }
  return call.has(7) ? in_zone(wall, to_text(call[7], call.context), target)
                     : explicit_cast(wall, target, call.context);
}

template <Type Target>
ExprRef from_parts(const Invocation& call) {
  return timestamp_from_parts(call, Target);
}

/// Binds NEXT_DAY, or with `Sign` -1 PREVIOUS_DAY.
template <int Sign>
ExprRef nearest_weekday(const Invocation& call) {
  const auto compute = [&](Arithmetic op, const ExprRef& a, const ExprRef& b) {
    return bind_arithmetic(op, a, b, call.context);
  };
  const ExprRef letters = call.apply("UPPER", {call.apply("LEFT", {call.apply("LTRIM", {call[1]}), plan::integer(2)})});
  Exprs names{letters, plan::null_of(kText), plan::null_of(kCount)};
  for (int day = 1; day <= 7; ++day) {
    names.insert(names.end(), {plan::text(ascii_upper(day_name(day % 7).substr(0, 2))), plan::integer(day)});
  }
  names.push_back(plan::fail(errc::kInvalidValue,
                             bind_concat({plan::text("Invalid day of the week: "), call[1]}, call.context), kCount));
  const ExprRef wanted = call.apply("DECODE", names);
  const ExprRef today = extract(DatePart::DayOfWeekIso, call[0], call.context);
  const ExprRef ahead =
      Sign > 0 ? compute(Arithmetic::Subtract, wanted, today) : compute(Arithmetic::Subtract, today, wanted);
  const ExprRef between =
      compute(Arithmetic::Modulo, compute(Arithmetic::Add, ahead, plan::integer(6)), plan::integer(7));
  return compute(Sign > 0 ? Arithmetic::Add : Arithmetic::Subtract, call[0],
                 compute(Arithmetic::Add, between, plan::integer(1)));
}

ExprRef time_slice(const Invocation& call) {
  const DatePart unit = unit_at(call, 2);
  const ExprRef value = wall_clock(call[0], call.context);
  if (value->type.kind == TypeKind::Time ||
      unit > (value->type.kind == TypeKind::Date ? DatePart::Day : DatePart::Second)) {
    throw call.error("it slices a DATE by days or longer units, and a timestamp by seconds or longer ones");
  }
  const std::string* edge = constant_text(call[3]);
  const bool end = edge != nullptr && same_ignoring_case(*edge, "END");
  if (!end && (edge == nullptr || !same_ignoring_case(*edge, "START")))
    throw call.error("the edge must be 'START' or 'END'");
  const ExprRef length = plan::integer(call.constant(1, 1, std::numeric_limits<int>::max()));
  const auto compute = [&](Arithmetic op, const ExprRef& a, const ExprRef& b) {
    return bind_arithmetic(op, a, b, call.context);
  };
  const ExprRef origin = period_start(unit, plan::literal(Int128{0}, value->type), call.context);
  const ExprRef count = count_periods(unit, origin, value, kCount, call.context);
  const ExprRef past =
      compute(Arithmetic::Modulo, compute(Arithmetic::Add, compute(Arithmetic::Modulo, count, length), length), length);
  const ExprRef start = compute(Arithmetic::Subtract, count, past);
  return add_time(unit, end ? compute(Arithmetic::Add, start, length) : start, origin, call.context);
}

ExprRef convert_time_zone(const Invocation& call) {
  if (!call.has(2))
    return in_zone(implicit_cast(call[1], Type::timestamp_ltz(), call.context), call[0], Type::timestamp_tz());
  const ExprRef instant = in_zone(implicit_cast(call[2], kWallClock, call.context), call[0], Type::timestamp_ltz());
  return in_zone(instant, to_text(call[1], call.context), kWallClock);
}

ExprRef short_name(const Invocation& call, const char* format) {
  require_date_for(DatePart::Day, call[0], call.context);
  return plan::call(Function::FormatTime,
                    {wall_clock(call[0], call.context), plan::null_of(kCount), plan::text(format)}, Type::varchar(3));
}

}  // namespace

ExprRef add_time(DatePart unit, const ExprRef& count, const ExprRef& value, const ScalarContext& context) {
  require_date_for(unit, value, context);
  const auto add = [&](const ExprRef& time) {
    Type type = time->type;
    if (!is_day_or_longer(unit)) type = {type.kind == TypeKind::Date ? TypeKind::TimestampNtz : type.kind, 0, 9};
    return plan::call(Function::AddTime, {code_of(unit), count, time}, type);
  };
  const bool in_days = unit == DatePart::Day || unit == DatePart::Week;
  const bool is_fixed = !is_day_or_longer(unit) || (in_days && context.environment.conventions().day_is_24_hours);
  if (value->type.kind == TypeKind::TimestampLtz && is_fixed) return add(value);
  return change_wall_clock(value, context, add);
}

FunctionFamily date_functions() {
  using Call = const Invocation&;
  constexpr std::string_view kValue = "datetime value";
  constexpr std::string_view kParts =
      "any year, any month, [any day], [any hour], [any minute], [any second], [any nanosecond], [any zone]";
  return {
      {"ADD_MONTHS", "datetime value, integer months", "So many months later. The last day of a month stays the last.",
       add_months},
      {"CONVERT_TIMEZONE", "text zone, any value_or_target, [any value]",
       "With two arguments, an instant as a TIMESTAMP_TZ in the zone. With three, a wall-clock time moved from one "
       "zone to another.",
       convert_time_zone},
      {"DATEADD TIMEADD TIMESTAMPADD", "part unit, integer count, datetime value",
       "So many units later. A DATE stays one for days and longer units.",
       [](Call c) { return add_time(unit_at(c, 0), c[1], c[2], c.context); }},
      {"DATEDIFF TIMEDIFF TIMESTAMPDIFF", "part unit, datetime from, datetime to",
       "How many boundaries of the unit lie between the two.", difference},
      {"DATE_FROM_PARTS DATEFROMPARTS", "integer year, integer month, integer day",
       "A DATE. Months and days out of range carry over.", primitive<Function::MakeDate, Type::date()>},
      {"DATE_PART EXTRACT", "part part, datetime value", "One part, as a number.",
       [](Call c) { return extract(part_at(c, 0), c[1], c.context); }},
      {"DATE_TRUNC", "part unit, datetime value", "The start of the unit that holds the value, in the value's type.",
       truncate_to},
      {"DAY DAYOFMONTH", kValue, "The day of the month.", part_of<DatePart::Day>},
      {"DAYNAME", kValue, "The day of the week, in three letters.", [](Call c) { return short_name(c, "DY"); }},
      {"DAYOFWEEK", kValue, "0 for Sunday to 6 for Saturday; with WEEK_START, 1 to 7 from that day.",
       part_of<DatePart::DayOfWeek>},
      {"DAYOFWEEKISO", kValue, "1 for Monday to 7 for Sunday.", part_of<DatePart::DayOfWeekIso>},
      {"DAYOFYEAR", kValue, "The day of the year, from 1.", part_of<DatePart::DayOfYear>},
      {"HOUR", kValue, "The hour, 0 to 23.", part_of<DatePart::Hour>},
      {"LAST_DAY", "date value, [part unit = 'month']", "The last day of the year, quarter, month or week.",
       last_day_of},
      {"MINUTE", kValue, "The minute.", part_of<DatePart::Minute>},
      {"MONTH", kValue, "The month, from 1.", part_of<DatePart::Month>},
      {"MONTHNAME", kValue, "The month, in three letters.", [](Call c) { return short_name(c, "MON"); }},
      {"MONTHS_BETWEEN", "datetime to, datetime from",
       "The months between the two, with a fraction in months of 31 days.", months_between},
      {"NEXT_DAY", "date value, text weekday",
       "The first later date on that day of the week, named by its first two letters or more.", nearest_weekday<1>},
      {"PREVIOUS_DAY", "date value, text weekday", "The last earlier date on that day of the week.",
       nearest_weekday<-1>},
      {"QUARTER", kValue, "The quarter, from 1.", part_of<DatePart::Quarter>},
      {"SECOND", kValue, "The whole second.", part_of<DatePart::Second>},
      {"TIMESTAMP_FROM_PARTS TIMESTAMPFROMPARTS", kParts,
       "A TIMESTAMP from six or seven parts, or from a date and a time.",
       [](Call c) { return timestamp_from_parts(c, {c.context.environment.conventions().timestamp_kind, 0, 9}); }},
      {"TIMESTAMP_NTZ_FROM_PARTS TIMESTAMPNTZFROMPARTS", kParts, "A TIMESTAMP_NTZ from its parts.",
       from_parts<kWallClock>},
      {"TIMESTAMP_LTZ_FROM_PARTS TIMESTAMPLTZFROMPARTS", kParts,
       "A TIMESTAMP_LTZ from its parts in the session's time zone.", from_parts<Type::timestamp_ltz()>},
      {"TIMESTAMP_TZ_FROM_PARTS TIMESTAMPTZFROMPARTS", kParts, "A TIMESTAMP_TZ from its parts in a time zone.",
       from_parts<Type::timestamp_tz()>},
      {"TIME_FROM_PARTS TIMEFROMPARTS", "integer hour, integer minute, integer second, [integer nanosecond = 0]",
       "A TIME. Parts out of range carry over.",
       [](Call c) { return add_clock_parts(c, 0, plan::literal(Int128{0}, Type::time())); }},
      {"TIME_SLICE", "datetime value, integer length, part unit, [text edge = 'START']",
       "The start or 'END' of the slice of so many units, counted from 1970, that holds the value.", time_slice},
      {"WEEK WEEKOFYEAR", kValue, "The week of the year, by WEEK_START and WEEK_OF_YEAR_POLICY.",
       part_of<DatePart::Week>},
      {"WEEKISO", kValue, "The ISO week.", part_of<DatePart::WeekIso>},
      {"YEAR", kValue, "The year.", part_of<DatePart::Year>},
      {"YEAROFWEEK", kValue, "The year that WEEK belongs to.", part_of<DatePart::YearOfWeek>},
      {"YEAROFWEEKISO", kValue, "The year that the ISO week belongs to.", part_of<DatePart::YearOfWeekIso>},
  };
}

}  // namespace firn::bind
