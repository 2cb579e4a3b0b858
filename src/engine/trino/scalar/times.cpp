// Prints the functions of dates and times as Trino's SQL.

#include <fmt/core.h>

#include <array>

#include "engine/trino/scalar/moments.h"
#include "types/calendar.h"

namespace firn::engine::trino {
namespace {

using enum plan::Function;

constexpr const char* kEpoch = "TIMESTAMP '1970-01-01 00:00:00.000000000'";

// Trino has no function for anything finer than a millisecond.
Sql nanos_of_second(const Sql& timestamp) {
  return fill("CAST(substr(CAST(@0 AS VARCHAR),-9) AS BIGINT)", {timestamp});
}

Sql seconds_of(const Sql& timestamp) {
  return fill("date_diff('second',@1,date_trunc('second',@0))", {timestamp, kEpoch});
}

Sql micros_of(const Sql& timestamp) {
  return with(timestamp,
              [](const Sql& time) { return fill("(@0*1000000+@1/1000)", {seconds_of(time), nanos_of_second(time)}); });
}

/// Cuts the fraction to `scale` digits, where a cast would round it.
Sql with_digits(const Sql& time, int scale) {
  return fill(R"(CAST(regexp_replace(CAST(@0 AS VARCHAR),'[0-9]{@1}\z') AS TIMESTAMP(9)))",
              {time, std::to_string(kNanosecondScale - scale)});
}

Sql offset_of(const Sql& packed) { return "(" + offset_bits(packed) + "-1440)"; }

Sql offset_in(const Sql& utc, const Sql& zone) {
  if (zone == kUtcZone) return "BIGINT '0'";
  return fill("(timezone_hour(@0)*60+timezone_minute(@0))",
              {fill("at_timezone(with_timezone(@0,'UTC'),@1)", {utc, zone})});
}

Sql packed(const Sql& utc, const Sql& offset) {
  return fill("CAST(@0*4096+(@1+1440) AS DECIMAL(38,0))", {nanos_of(utc), offset});
}

Sql moment_of(const Operand& value) {
  if (value.type.kind == TypeKind::Time)
    return fill("CAST(concat('1970-01-01 ',CAST(@0 AS VARCHAR)) AS TIMESTAMP(9))", {value.sql});
  return value.as(Type::timestamp_ntz());
}

Sql unit_name(DatePart unit) {
  constexpr std::array kNames{"year", "quarter", "month", "week", "day", "hour", "minute", "second", "millisecond"};
  return kNames.at(static_cast<std::size_t>(unit));
}

bool is_fine(DatePart unit) { return unit > DatePart::Millisecond; }

Sql extracted(DatePart part, const Sql& time) {
  using enum DatePart;
  switch (part) {
    case Microsecond:
      return "(" + nanos_of_second(time) + "/1000)";
    case Nanosecond:
      return nanos_of_second(time);
    case WeekIso:
      return fill("week(@0)", {time});
    case DayOfWeek:
      return fill("(day_of_week(@0)%7)", {time});
    case DayOfWeekIso:
      return fill("day_of_week(@0)", {time});
    case DayOfYear:
      return fill("day_of_year(@0)", {time});
    case YearOfWeek:
    case YearOfWeekIso:
      return fill("year_of_week(@0)", {time});
    case EpochSecond:
      return seconds_of(time);
    case EpochMillisecond:
      return floor_quotient(micros_of(time), 1000);
    case EpochMicrosecond:
      return micros_of(time);
    case EpochNanosecond:
    case ZoneHour:
    case ZoneMinute:
      return fill("IF(@0 IS NOT NULL,BIGINT '0')", {time});
    default:
      return fill("@0(@1)", {unit_name(part), time});
  }
}

Sql truncated(DatePart unit, const Sql& time) {
  if (unit == DatePart::Microsecond) return with_digits(time, kMicrosecondScale);
  return is_fine(unit) ? time : fill("date_trunc('@0',@1)", {unit_name(unit), time});
}

Sql added(DatePart unit, const Sql& count, const Sql& time) {
  if (is_day_or_longer(unit)) return fill("date_add('@0',@1,@2)", {unit_name(unit), count, time});
  // Trino's counts have 32 bits, so whole days go apart.
  if (!is_fine(unit)) {
    const Sql in_a_day = std::to_string(kMicrosPerDay / add_units(unit, 1, {}).micros);
    return fill("date_add('@0',(@1)%@3,date_add('day',(@1)/@3,@2))", {unit_name(unit), count, time, in_a_day});
  }
  return at_nanos(fill("(@0+@1*@2)", {nanos_of(time), count, unit == DatePart::Nanosecond ? "1" : "1000"}));
}

Sql boundaries(DatePart unit, const Sql& from, const Sql& to) {
  if (is_fine(unit)) return fill("(@0-@1)", {micros_of(to), micros_of(from)});
  return fill("date_diff('@0',@1,@2)", {unit_name(unit), truncated(unit, from), truncated(unit, to)});
}

Sql parse_with_format(const Site& call) {
  return with(call[0].sql, [&](const Sql& text) {
    const int century = call.args.size() > 4 ? static_cast<int>(call.number(4)) : 1970;
    Sql value = parsed(text, call.text(1), century, call.type, call[2].sql);
    if (call.args.size() > 5 && call.flag(5)) {
      value = fill(R"(coalesce(@0,IF(regexp_like(@1,'\A\s*([0-9]{4}-|[0-9]+:)'),@2)))",
                   {value, text, detected(text, call.type, call[2].sql)});
    }
    if (call.flag(3)) return value;
    const char* kind = call.type.kind == TypeKind::Date ? "date" : "time";
    const Sql message = fill("concat('Can''t parse ''',@0,''' as @1 with format ''',@2,'''')",
                             {text, call.type.is_timestamp() ? "timestamp" : kind, call[1].sql});
    return fill("coalesce(@0,IF(@1 IS NOT NULL,@2))",
                {value, text, failure(errc::kFormatMismatch, message, call.origin)});
  });
}

Sql format_wall(const Site& call) {
  const bool zoned = call[1].value == nullptr || !is_null(*call[1].value);
  return with(moment_of(call[0]), [&](const Sql& time) {
    if (!zoned) return formatted({time, ""}, call.text(2));
    return with(call[1].whole(), [&](const Sql& offset) { return formatted({time, offset}, call.text(2)); });
  });
}

}  // namespace

Sql nanos_of(const Sql& timestamp) {
  return with(timestamp, [](const Sql& time) {
    return fill("CAST(CAST(@0 AS DECIMAL(20,0))*1000000000+@1 AS DECIMAL(38,0))",
                {seconds_of(time), nanos_of_second(time)});
  });
}

Sql at_nanos(const Sql& nanos) {
  return with(nanos, [](const Sql& count) {
    return with(fill("CAST((@0%1000000000+1000000000)%1000000000 AS BIGINT)", {count}), [&](const Sql& fraction) {
      return added(
          DatePart::Second, fill("CAST((@0-@1)/1000000000 AS BIGINT)", {count, fraction}),
          fill("CAST(concat('1970-01-01 00:00:00.',lpad(CAST(@0 AS VARCHAR),9,'0')) AS TIMESTAMP(9))", {fraction}));
    });
  });
}

Sql offset_bits(const Sql& packed) { return fill("CAST((@0%4096+4096)%4096 AS BIGINT)", {packed}); }

Sql instant_in(const Sql& packed) {
  return with(packed, [](const Sql& value) {
    return fill("CAST((@0-@1)/4096 AS DECIMAL(38,0))", {value, offset_bits(value)});
  });
}

Wall wall_of(const Operand& value, const Sql& zone) {
  if (value.type.kind == TypeKind::TimestampTz) {
    const Sql offset = offset_of(value.sql);
    return {at_nanos(fill("(@0+@1*60000000000)", {instant_in(value.sql), offset})), offset};
  }
  if (value.type.kind != TypeKind::TimestampLtz) return {moment_of(value), ""};
  const Sql offset = offset_in(value.sql, zone);
  return {zone == kUtcZone ? value.sql : added(DatePart::Minute, offset, value.sql), offset};
}

Sql temporal_of(const Wall& wall, const Type& type, const Sql& zone) {
  if (type.kind == TypeKind::Date) return fill("CAST(@0 AS DATE)", {wall.time});
  Sql time = wall.time;
  if (type.scale == 0 || type.scale == 3) {
    time = truncated(type.scale == 0 ? DatePart::Second : DatePart::Millisecond, time);
  } else if (type.scale < kNanosecondScale) {
    time = with_digits(time, type.scale);
  }
  if (type.kind == TypeKind::Time) return Operand{time, Type::timestamp_ntz()}.as(type);
  if (type.kind == TypeKind::TimestampNtz) return time;
  return with(time, [&](const Sql& shown) {
    Sql utc =
        zone == kUtcZone ? shown : fill("CAST(at_timezone(with_timezone(@0,@1),'UTC') AS TIMESTAMP(9))", {shown, zone});
    if (!wall.offset.empty()) utc = fill("coalesce(date_add('minute',-@0,@1),@2)", {wall.offset, shown, utc});
    if (type.kind == TypeKind::TimestampLtz) return utc;
    return with(utc, [&](const Sql& instant) {
      const Sql offset = offset_in(instant, zone);
      return packed(instant, wall.offset.empty() ? offset : fill("coalesce(@0,@1)", {wall.offset, offset}));
    });
  });
}

std::optional<Sql> print_time_function(const Site& call) {
  const auto part = [&] { return static_cast<DatePart>(call.number(0)); };
  const auto moment = [&](const Sql& sql) { return Operand{sql, Type::timestamp_ntz()}.as(call.type); };
  switch (call.function) {
    case Extract:
      return call.from_whole(extracted(part(), moment_of(call[1])));
    case AddTime:
      return moment(added(part(), is_fine(part()) ? call[1].as(Type::number()) : call[1].whole(), moment_of(call[2])));
    case CountTime:
      return call.from_whole(boundaries(part(), moment_of(call[1]), moment_of(call[2])));
    case TruncateTime:
      return moment(truncated(part(), moment_of(call[1])));
    case LastDay:
      return moment(added(DatePart::Day, "-1", added(part(), "1", truncated(part(), moment_of(call[1])))));
    case MakeDate:
      return moment(
          added(DatePart::Day, call.fill("@2-1"), added(DatePart::Month, call.fill("(@0-1970)*12+@1-1"), kEpoch)));
    case ZoneOffset:
      return call.from_whole(offset_of(call[0].sql));
    case WithOffset:
      return with(call[1].whole(), [&](const Sql& offset) {
        return packed(added(DatePart::Minute, "-" + offset, moment_of(call[0])), offset);
      });
    case FormatTime:
      return format_wall(call);
    case ParseTime:
      return parse_with_format(call);
    default:
      return std::nullopt;
  }
}

}  // namespace firn::engine::trino
