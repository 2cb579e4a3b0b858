#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "types/calendar.h"
#include "types/value.h"

// Dates and times as text. Formats are Snowflake's: `YYYY-MM-DD HH24:MI:SS.FF3 TZHTZM`.
namespace firn {

/// What a clock showed, and its offset from UTC if that is known.
struct WallTime {
  Micros time = 0;
  std::optional<int> offset_minutes;
  /// The nanoseconds past `time`, from 0 to 999.
  int nanos = 0;
};

/// A piece of a format. A fraction's text is its number of digits, if it has one.
struct TimeToken {
  enum class Element : std::uint8_t {
    Literal,
    Year,
    ShortYear,
    MonthName,
    ShortMonthName,
    Month,
    Day,
    DayName,
    Hour,
    Hour12,
    Meridiem,
    Minute,
    Second,
    Fraction,
    ZoneHour,
    ZoneMinute,
  };

  Element element = Element::Literal;
  std::string_view text;
  /// Whether the element is written without a leading zero or, for AM and PM, as one letter.
  bool is_short = false;
};
std::vector<TimeToken> time_tokens(std::string_view format);

std::string format_time(const WallTime& time, std::string_view format);

/// Returns a count since the epoch as nanoseconds, in a unit chosen by its size, or nothing if it is too large.
std::optional<Int128> epoch_nanoseconds(Int128 count);

/// A year of two digits falls in the hundred that begin with `century_start`.
std::optional<WallTime> parse_time(std::string_view text, std::string_view format, int century_start = 1970);
/// Reads a date in this format, then perhaps a time of day and an offset in any usual form.
std::optional<WallTime> parse_date_and_time(std::string_view text, std::string_view date_format);
/// Reads a date or timestamp in any form that Snowflake detects. A whole number is a time since the epoch, in a unit
/// chosen by its size.
std::optional<WallTime> detect_timestamp(std::string_view text);
/// Reads a time of day, on 1970-01-01. A time since the epoch gives only whole seconds.
std::optional<WallTime> detect_time_of_day(std::string_view text);

}  // namespace firn
