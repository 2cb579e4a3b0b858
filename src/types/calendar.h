#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// Arithmetic on wall-clock times, held as microseconds since 1970-01-01 00:00. Weeks follow ISO 8601.
namespace firn {

using Micros = std::int64_t;
inline constexpr int kNanosPerMicro = 1000;
inline constexpr Micros kMicrosPerSecond = 1'000'000;
inline constexpr Micros kMicrosPerMinute = 60 * kMicrosPerSecond;
inline constexpr Micros kMicrosPerHour = 60 * kMicrosPerMinute;
inline constexpr Micros kMicrosPerDay = 24 * kMicrosPerHour;

/// Plans hold these by number, so the order never changes.
enum class DatePart : std::uint8_t {
  Year,
  Quarter,
  Month,
  Week,
  Day,
  Hour,
  Minute,
  Second,
  Millisecond,
  Microsecond,
  Nanosecond,
  DayOfWeek,
  DayOfWeekIso,
  DayOfYear,
  YearOfWeek,
  EpochSecond,
  EpochMillisecond,
  EpochMicrosecond,
  EpochNanosecond,
  ZoneHour,
  ZoneMinute,
  WeekIso,  ///< These two ignore the session's week rules, which the binder applies to Week and YearOfWeek.
  YearOfWeekIso,
};

/// Takes any of Snowflake's names and abbreviations, in any case.
std::optional<DatePart> date_part_named(std::string_view name);
/// Whether the part is a length of time, which can be added, counted and truncated to.
constexpr bool is_unit(DatePart part) { return part <= DatePart::Nanosecond; }
constexpr bool is_day_or_longer(DatePart part) { return part <= DatePart::Day; }

constexpr std::int64_t floor_divide(std::int64_t a, std::int64_t b) { return (a / b) - (a % b < 0 ? 1 : 0); }
constexpr std::int64_t floor_modulo(std::int64_t a, std::int64_t b) { return (a % b) + (a % b < 0 ? b : 0); }

/// A count of nanoseconds in two parts, so that arithmetic on the calendar needs no more than 64 bits.
struct FineTime {
  Micros micros = 0;
  int nanos = 0;  ///< From 0 to 999.

  static constexpr FineTime of(__int128 count) {
    // Dividing in 128 bits is several times slower, and only the years before 1677 and after 2262 need it.
    if (const auto small = static_cast<std::int64_t>(count); small == count)
      return {floor_divide(small, kNanosPerMicro), static_cast<int>(floor_modulo(small, kNanosPerMicro))};
    const auto nanos = static_cast<int>(floor_modulo(static_cast<int>(count % kNanosPerMicro), kNanosPerMicro));
    return {static_cast<Micros>((count - nanos) / kNanosPerMicro), nanos};
  }
  [[nodiscard]] constexpr __int128 count() const { return (__int128{micros} * kNanosPerMicro) + nanos; }
};

struct CivilDate {
  int year = 1970;
  int month = 1;
  int day = 1;
};
CivilDate civil_date(Micros time);
/// Returns midnight of that day, or nothing if there is no such day.
std::optional<Micros> midnight_of(CivilDate date);
/// Returns midnight of a date whose months and days carry over beyond their range. Throws if the year is out of range.
Micros normalized_date(std::int64_t year, std::int64_t month, std::int64_t day);
/// Throws unless the time is within the years that Firn can hold.
Micros checked_time(__int128 time);

/// Returns zero for the parts of a time zone. The part must not be EpochNanosecond, which needs more than 64 bits.
std::int64_t extract_part(DatePart part, Micros time);
std::int64_t extract_part(DatePart part, FineTime time);
/// A day that the target month lacks becomes its last.
FineTime add_units(DatePart unit, __int128 count, FineTime time);
Micros truncate_time(DatePart unit, Micros time);
/// Returns how many boundaries of `unit` lie in (from, to]. Nanoseconds count as microseconds.
std::int64_t count_boundaries(DatePart unit, Micros from, Micros to);
/// Returns midnight of the last day of the year, quarter, month or week.
Micros last_day(DatePart unit, Micros time);

/// The names are in English. Months count from 1, and days from 0, which is Sunday.
std::string_view month_name(int month);
std::string_view day_name(int day);

}  // namespace firn
