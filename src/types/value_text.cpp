#include "types/value_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/strings.h"
#include "types/convert.h"
#include "types/instant_value.h"
#include "types/json.h"
#include "types/time_text.h"
#include "types/time_zone.h"

namespace firn {
namespace {

std::string date_text(Micros time) {
  const CivilDate date = civil_date(time);
  return fmt::format("{:04}-{:02}-{:02}", date.year, date.month, date.day);
}

std::string clock_text(Micros time) {
  return fmt::format("{:02}:{:02}:{:02}", extract_part(DatePart::Hour, time), extract_part(DatePart::Minute, time),
                     extract_part(DatePart::Second, time));
}

/// Writes milliseconds, as Snowflake does, or, if `whole`, microseconds or nanoseconds where there are any.
std::string fraction_text(const WallTime& wall, bool whole) {
  const Micros micros = floor_modulo(wall.time, kMicrosPerSecond);
  if (whole && wall.nanos != 0) return fmt::format(".{:06}{:03}", micros, wall.nanos);
  return whole && micros % 1000 != 0 ? fmt::format(".{:06}", micros) : fmt::format(".{:03}", micros / 1000);
}

std::string counted_text(Int128 count, const Type& type, std::string_view time_zone, bool whole) {
  if (type.kind != TypeKind::Date && !type.has_time_of_day()) return number_text(count, type.scale);
  const WallTime wall = wall_time(count, type.kind, time_zone);
  if (type.kind == TypeKind::Date) return date_text(wall.time);
  if (type.kind == TypeKind::Time) {
    const bool has_fraction = wall.time % kMicrosPerSecond != 0 || wall.nanos != 0;
    return clock_text(wall.time) + (whole && has_fraction ? fraction_text(wall, whole) : "");
  }
  const std::string text = date_text(wall.time) + ' ' + clock_text(wall.time) + fraction_text(wall, whole);
  return wall.offset_minutes ? text + format_time(wall, " TZHTZM") : text;
}

}  // namespace

std::string value_text(const Value& value, const Type& type, std::string_view time_zone) {
  if (const auto* count = std::get_if<Int128>(&value)) return counted_text(*count, type, time_zone, false);
  if (const auto* text = std::get_if<std::string>(&value)) {
    if (type.is_semi_structured()) return json::plain(*text);
    return type.kind == TypeKind::Binary ? hex_encode(*text) : *text;
  }
  if (const auto* number = std::get_if<double>(&value)) return float_text(*number);
  if (const auto* truth = std::get_if<bool>(&value)) return json::boolean(*truth);
  return "NULL";
}

std::string number_text(Int128 digits, int scale) {
  std::string text = fmt::format("{}", digits < 0 ? -digits : digits);
  if (scale > 0) {
    const auto places = static_cast<std::size_t>(scale);
    if (text.size() <= places) text.insert(0, places + 1 - text.size(), '0');
    text.insert(text.size() - places, 1, '.');
  }
  if (digits < 0) text.insert(0, 1, '-');
  return text;
}

std::string float_text(double value) { return std::isnan(value) ? "NaN" : fmt::format("{}", value + 0.0); }

std::optional<Instant> parse_instant(std::string_view text, std::string_view time_zone) {
  const std::optional<WallTime> wall = detect_timestamp(text);
  if (!wall) return std::nullopt;
  const ZonedTime time = wall->offset_minutes ? ZonedTime::from_wall(wall->time, *wall->offset_minutes)
                                              : wall_time_in_zone(wall->time, time_zone);
  return Instant{Duration{time.utc}};
}

std::string instant_text(Instant time, std::string_view time_zone) {
  return counted_text(timestamp_value(time), Type::timestamp_ltz(), time_zone, false);
}

std::string variant_of(const Value& value, const Type& type, std::string_view time_zone) {
  if (is_null(value)) return std::string(json::kNull);
  if (const auto* count = std::get_if<Int128>(&value)) {
    if (type.kind == TypeKind::Number) return json::number(*count, type.scale);
    const Int128 instant = type.kind == TypeKind::TimestampTz ? ZonedTime::unpack(*count).utc_nanoseconds() : *count;
    return json::typed(type.kind, counted_text(*count, type, time_zone, true), instant);
  }
  if (const auto* number = std::get_if<double>(&value)) return json::floating(*number);
  if (const auto* truth = std::get_if<bool>(&value)) return json::boolean(*truth);
  const auto& text = std::get<std::string>(value);
  if (type.kind == TypeKind::Binary) return json::typed(type.kind, hex_encode(text));
  return type.is_semi_structured() ? text : json::string(text);
}

std::string value_json(const Value& value, const Type& type, std::string_view time_zone) {
  return json::plain(variant_of(value, type, time_zone));
}

}  // namespace firn
