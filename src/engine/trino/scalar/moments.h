// Dates and times, as TIMESTAMP(9) and as text.
#pragma once

#include "engine/trino/scalar/pattern.h"

namespace firn::engine::trino {

inline constexpr const char* kUtcZone = "VARCHAR 'UTC'";

/// What a clock showed, and its offset from UTC in minutes. The offset is empty if there is none, and may be NULL.
struct Wall {
  Sql time;
  Sql offset;
};

/// Returns the nanoseconds since the epoch as a DECIMAL(38,0), and the way back.
Sql nanos_of(const Sql& timestamp);
Sql at_nanos(const Sql& nanos);
/// Returns the text of a whole number as nanoseconds since the epoch, in a unit chosen by its size. It gives NULL for
/// other text.
Sql counted_nanos(const Sql& text);
/// Returns the two parts of a TIMESTAMP_TZ: its nanoseconds since the epoch, and its low twelve bits.
Sql instant_in(const Sql& packed);
Sql offset_bits(const Sql& packed);
/// Takes any date or time, whose SQL must be cheap to repeat.
Wall wall_of(const Operand& value, const Sql& zone);
/// Does what temporal_value of types/convert.h does.
Sql temporal_of(const Wall& wall, const Type& type, const Sql& zone);

/// The wall's SQL must be cheap to repeat.
Sql formatted(const Wall& wall, std::string_view format);
/// Returns a date or time of this type, or NULL: from text in any form that Snowflake detects, or in a format.
Sql detected(const Sql& text, const Type& type, const Sql& zone);
Sql parsed(const Sql& text, std::string_view format, int century_start, const Type& type, const Sql& zone);

}  // namespace firn::engine::trino
