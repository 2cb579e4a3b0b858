#pragma once

#include <string_view>

#include "types/calendar.h"
#include "types/value.h"

// Time zones, by their names in the system's IANA database. A function given an unknown name throws.
namespace firn {

inline constexpr std::string_view kUtc = "UTC";

bool is_time_zone(std::string_view name);

/// An instant, and the offset of the clock that shows it: a TIMESTAMP_TZ.
struct ZonedTime {
  Micros utc = 0;
  int offset_minutes = 0;
  /// The nanoseconds past `utc`, from 0 to 999.
  int nanos = 0;

  [[nodiscard]] Micros wall() const { return utc + (offset_minutes * kMicrosPerMinute); }
  static ZonedTime from_wall(Micros wall, int offset_minutes) {
    return {wall - (offset_minutes * kMicrosPerMinute), offset_minutes};
  }

  [[nodiscard]] Int128 utc_nanoseconds() const { return FineTime{utc, nanos}.count(); }

  /// Returns the integer that types/value.h describes for a TIMESTAMP_TZ.
  [[nodiscard]] Int128 packed() const { return (utc_nanoseconds() * 4096) + offset_minutes + 1440; }
  static ZonedTime unpack(Int128 packed) {
    const FineTime time = FineTime::of(packed >> 12);
    return {time.micros, static_cast<int>(packed & 4095) - 1440, time.nanos};
  }
};

ZonedTime instant_in_zone(Micros utc, std::string_view zone);
/// A time that the zone's clocks skip, or show twice, is read with the offset from before the change.
ZonedTime wall_time_in_zone(Micros wall, std::string_view zone);

}  // namespace firn
