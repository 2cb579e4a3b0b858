// Values as text and as JSON, in Snowflake's default forms.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "types/type.h"
#include "types/value.h"

namespace firn {

/// Returns a value as Snowflake writes it by default, which is also its cast to VARCHAR, except that a VARIANT stays
/// JSON and NULL is "NULL". `time_zone` matters to TIMESTAMP_LTZ alone.
std::string value_text(const Value& value, const Type& type, std::string_view time_zone = "UTC");

/// Writes exactly `scale` digits after the point.
std::string number_text(Int128 digits, int scale = 0);
/// Writes at most 15 digits, unless more are needed to tell the value from its neighbours, or else `NaN`, `inf` or
/// `-inf`.
std::string float_text(double value);

/// Reads a timestamp in any form that Snowflake detects. One without an offset is read in `time_zone`.
std::optional<Instant> parse_instant(std::string_view text, std::string_view time_zone = "UTC");
/// Writes the form `2026-01-01 00:00:00.000 +0000`.
std::string instant_text(Instant time, std::string_view time_zone = "UTC");

/// Returns the canonical JSON (types/json.h) of a value, as TO_VARIANT gives it. SQL NULL gives `null`.
std::string variant_of(const Value& value, const Type& type, std::string_view time_zone = "UTC");
/// Returns the value's JSON as it is shown to a user, in which a date, a time or a binary is a plain string.
std::string value_json(const Value& value, const Type& type, std::string_view time_zone = "UTC");

}  // namespace firn
