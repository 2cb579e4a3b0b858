#include "types/calendar.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "base/error.h"
#include "base/strings.h"

namespace firn {
namespace {

constexpr int kLastYear = 32000;  // std::chrono's calendar ends a little later.
constexpr Micros kMicrosPerWeek = 7 * kMicrosPerDay;
constexpr Micros kFirstMonday = 4 * kMicrosPerDay;

// The names are in the order of DatePart.
constexpr auto kPartNames = std::to_array<std::string_view>({
    "year y yy yyy yyyy yr years yrs",
    "quarter q qtr qtrs quarters",
    "month mm mon mons months",
    "week w wk weekofyear woy wy weeks",
    "day d dd days dayofmonth",
    "hour h hh hr hours hrs",
    "minute m mi min minutes mins",
    "second s sec seconds secs",
    "millisecond ms msec milliseconds msecs",
    "microsecond us usec microseconds usecs",
    "nanosecond ns nsec nanosec nsecond nanoseconds nanosecs nseconds",
    "dayofweek weekday dow dw",
    "dayofweekiso dayofweek_iso weekday_iso dow_iso dw_iso",
    "dayofyear yearday doy dy",
    "yearofweek",
    "epoch_second epoch epoch_seconds",
    "epoch_millisecond epoch_milliseconds",
    "epoch_microsecond epoch_microseconds",
    "epoch_nanosecond epoch_nanoseconds",
    "timezone_hour tzh",
    "timezone_minute tzm",
    "weekiso week_iso weekofyeariso weekofyear_iso isoweek",
    "yearofweekiso",
});

Error out_of_range() { return {errc::kOutOfRange, "Date or timestamp out of representable range"}; }

/// Returns the months in a unit, or zero for one of a fixed length.
int months_in(DatePart unit) {
  if (unit == DatePart::Year) return 12;
  if (unit == DatePart::Quarter) return 3;
  return unit == DatePart::Month ? 1 : 0;
}

Micros length_of(DatePart unit) {
  constexpr std::array<Micros, 8> kFromWeek{
      kMicrosPerWeek, kMicrosPerDay, kMicrosPerHour, kMicrosPerMinute, kMicrosPerSecond, 1000, 1, 1};
  return kFromWeek.at(static_cast<std::size_t>(unit) - static_cast<std::size_t>(DatePart::Week));
}

/// Returns the number of the period of `unit` that holds the time.
std::int64_t period_of(DatePart unit, Micros time) {
  if (const int months = months_in(unit); months != 0) {
    const CivilDate date = civil_date(time);
    return floor_divide((std::int64_t{date.year} * 12) + date.month - 1, months);
  }
  return floor_divide(unit == DatePart::Week ? time - kFirstMonday : time, length_of(unit));
}

Micros start_of(DatePart unit, std::int64_t period) {
  if (const int months = months_in(unit); months != 0) return normalized_date(0, (period * months) + 1, 1);
  return (period * length_of(unit)) + (unit == DatePart::Week ? kFirstMonday : 0);
}

/// An ISO week belongs to the year of its Thursday.
Micros thursday_of(Micros time) { return truncate_time(DatePart::Week, time) + (3 * kMicrosPerDay); }

std::int64_t day_of_year(Micros time) { return ((time - truncate_time(DatePart::Year, time)) / kMicrosPerDay) + 1; }

}  // namespace

std::optional<DatePart> date_part_named(std::string_view name) {
  const std::string wanted = ascii_lower(trimmed(name));
  for (std::size_t i = 0; i < kPartNames.size(); ++i) {
    if (std::ranges::count(split_text(kPartNames[i], " "), wanted) != 0) return static_cast<DatePart>(i);
  }
  return std::nullopt;
}

CivilDate civil_date(Micros time) {
  const std::chrono::year_month_day date{std::chrono::sys_days{std::chrono::days{floor_divide(time, kMicrosPerDay)}}};
  return {static_cast<int>(date.year()), static_cast<int>(static_cast<unsigned>(date.month())),
          static_cast<int>(static_cast<unsigned>(date.day()))};
}

std::optional<Micros> midnight_of(CivilDate date) {
  if (std::abs(date.year) > kLastYear || date.month < 1 || date.month > 12 || date.day < 1 || date.day > 31) {
    return std::nullopt;
  }
  const std::chrono::year_month_day day = std::chrono::year{date.year} / date.month / date.day;
  if (!day.ok()) return std::nullopt;
  return std::chrono::sys_days{day}.time_since_epoch().count() * kMicrosPerDay;
}

Micros normalized_date(std::int64_t year, std::int64_t month, std::int64_t day) {
  const __int128 months = (__int128{year} * 12) + month - 1;
  if (months > __int128{kLastYear} * 12 || months < __int128{-kLastYear} * 12) throw out_of_range();
  const auto count = static_cast<std::int64_t>(months);
  const std::optional<Micros> first =
      midnight_of({static_cast<int>(floor_divide(count, 12)), static_cast<int>(floor_modulo(count, 12)) + 1, 1});
  if (!first) throw out_of_range();
  return checked_time(*first + ((__int128{day} - 1) * kMicrosPerDay));
}

Micros checked_time(__int128 time) {
  constexpr Micros kReach = Micros{kLastYear - 2000} * 365 * kMicrosPerDay;
  if (time > kReach || time < -kReach) throw out_of_range();
  return static_cast<Micros>(time);
}

std::int64_t extract_part(DatePart part, Micros time) {
  switch (part) {
    case DatePart::Year:
      return civil_date(time).year;
    case DatePart::Quarter:
      return (civil_date(time).month + 2) / 3;
    case DatePart::Month:
      return civil_date(time).month;
    case DatePart::Week:
    case DatePart::WeekIso:
      return (day_of_year(thursday_of(time)) + 6) / 7;
    case DatePart::Day:
      return civil_date(time).day;
    case DatePart::Hour:
      return floor_modulo(time, kMicrosPerDay) / kMicrosPerHour;
    case DatePart::Minute:
      return floor_modulo(time, kMicrosPerHour) / kMicrosPerMinute;
    case DatePart::Second:
      return floor_modulo(time, kMicrosPerMinute) / kMicrosPerSecond;
    case DatePart::Millisecond:
      return floor_modulo(time, kMicrosPerSecond) / 1000;
    case DatePart::Microsecond:
      return floor_modulo(time, kMicrosPerSecond);
    case DatePart::Nanosecond:
      return floor_modulo(time, kMicrosPerSecond) * 1000;
    case DatePart::DayOfWeek:
      return floor_modulo(floor_divide(time, kMicrosPerDay) + 4, 7);
    case DatePart::DayOfWeekIso:
      return floor_modulo(floor_divide(time, kMicrosPerDay) + 3, 7) + 1;
    case DatePart::DayOfYear:
      return day_of_year(time);
    case DatePart::YearOfWeek:
    case DatePart::YearOfWeekIso:
      return civil_date(thursday_of(time)).year;
    case DatePart::EpochSecond:
      return floor_divide(time, kMicrosPerSecond);
    case DatePart::EpochMillisecond:
      return floor_divide(time, 1000);
    case DatePart::EpochMicrosecond:
      return time;
    case DatePart::EpochNanosecond:
    case DatePart::ZoneHour:
    case DatePart::ZoneMinute:
      break;
  }
  return 0;
}

std::int64_t extract_part(DatePart part, FineTime time) {
  return extract_part(part, time.micros) + (part == DatePart::Nanosecond ? time.nanos : 0);
}

FineTime add_units(DatePart unit, __int128 count, FineTime time) {
  const int months = months_in(unit);
  // No count beyond these stays in range, and none within them overflows.
  const __int128 most = months == 0 ? __int128{1} << 72 : __int128{kLastYear} * 24;
  if (count > most || count < -most) throw out_of_range();
  if (unit == DatePart::Nanosecond) {
    const FineTime later = FineTime::of(time.count() + count);
    return {checked_time(later.micros), later.nanos};
  }
  if (months == 0) return {checked_time(time.micros + (count * length_of(unit))), time.nanos};
  const CivilDate date = civil_date(time.micros);
  const std::int64_t month = date.month + (static_cast<std::int64_t>(count) * months);
  const Micros day = std::min(normalized_date(date.year, month, date.day), normalized_date(date.year, month + 1, 0));
  return {day + floor_modulo(time.micros, kMicrosPerDay), time.nanos};
}

Micros truncate_time(DatePart unit, Micros time) { return start_of(unit, period_of(unit, time)); }

std::int64_t count_boundaries(DatePart unit, Micros from, Micros to) {
  return period_of(unit, to) - period_of(unit, from);
}

Micros last_day(DatePart unit, Micros time) { return start_of(unit, period_of(unit, time) + 1) - kMicrosPerDay; }

std::string_view month_name(int month) {
  constexpr std::array<std::string_view, 12> kNames{"January",   "February", "March",    "April",
                                                    "May",       "June",     "July",     "August",
                                                    "September", "October",  "November", "December"};
  return kNames.at(static_cast<std::size_t>(month - 1));
}

std::string_view day_name(int day) {
  constexpr std::array<std::string_view, 7> kNames{"Sunday",   "Monday", "Tuesday", "Wednesday",
                                                   "Thursday", "Friday", "Saturday"};
  return kNames.at(static_cast<std::size_t>(day));
}

}  // namespace firn
