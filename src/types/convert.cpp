#include "types/convert.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/strings.h"
#include "types/decimal.h"
#include "types/json.h"
#include "types/structured_cast.h"
#include "types/time_zone.h"
#include "types/value_text.h"
#include "types/xml.h"

namespace firn {
namespace {

using Converted = std::optional<Value>;

Converted to_number(std::optional<Int128> digits, const Type& type) {
  if (!digits || !fits_precision(*digits, type.precision)) return std::nullopt;
  return *digits;
}

Converted to_string_value(std::string text, const Type& type) {
  const auto most = static_cast<std::size_t>(type.length);
  if (text.size() > most && (type.kind == TypeKind::Binary || utf8::length(text) > most)) return std::nullopt;
  return text;
}

Converted to_truth(std::string_view text) {
  constexpr std::array<std::string_view, 6> kTrue{"true", "t", "yes", "y", "on", "1"};
  constexpr std::array<std::string_view, 6> kFalse{"false", "f", "no", "n", "off", "0"};
  const auto matches = [&](std::string_view word) { return same_ignoring_case(word, text); };
  if (std::ranges::any_of(kTrue, matches)) return true;
  if (std::ranges::any_of(kFalse, matches)) return false;
  return std::nullopt;
}

Converted from_text(const std::string& text, const Conversion& c) {
  switch (c.to.kind) {
    case TypeKind::Boolean:
      return to_truth(trimmed(text));
    case TypeKind::Number:
      return to_number(parse_digits(trimmed(text), c.to.scale), c.to);
    case TypeKind::Float:
      return parse_float(trimmed(text));
    case TypeKind::Varchar:
      return to_string_value(text, c.to);
    case TypeKind::Binary: {
      std::optional<std::string> bytes = hex_decode(text);
      return bytes ? to_string_value(std::move(*bytes), c.to) : std::nullopt;
    }
    default: {
      const std::optional<WallTime> time =
          c.to.kind == TypeKind::Time ? detect_time_of_day(text) : detect_timestamp(text);
      if (!time) return std::nullopt;
      // A count since the epoch names no offset, so a TIMESTAMP_TZ takes the zone's.
      if (c.to.kind == TypeKind::TimestampTz && is_number_text(trimmed(text))) {
        const WallTime local =
            wall_time(FineTime{time->time, time->nanos}.count(), TypeKind::TimestampLtz, c.time_zone);
        return temporal_value(local, c.to, c.time_zone);
      }
      return temporal_value(*time, c.to, c.time_zone);
    }
  }
}

/// Converts seconds since the epoch, as seen from `zone`.
Converted from_epoch(Decimal seconds, const Type& to, std::string_view zone) {
  constexpr int kMostDigits = 20;  // About three thousand years.
  const std::optional<Int128> nanos = rescale(seconds, kNanosecondScale, Rounding::Floor);
  if (!nanos || !fits_precision(*nanos / 3, kMostDigits)) return std::nullopt;
  return temporal_value(wall_time(*nanos, TypeKind::TimestampLtz, zone), to, zone);
}

Converted from_number(Decimal number, const Conversion& c) {
  switch (c.to.kind) {
    case TypeKind::Boolean:
      return number.digits != 0;
    case TypeKind::Number:
      return to_number(rescale(number, c.to.scale), c.to);
    case TypeKind::Float:
      return to_float(number);
    default:
      return from_epoch(number, c.to, c.to.kind == TypeKind::TimestampNtz ? kUtc : c.time_zone);
  }
}

Converted from_float(double number, const Conversion& c) {
  if (c.to.kind == TypeKind::Boolean) return std::isfinite(number) ? Converted(number != 0) : std::nullopt;
  if (c.to.kind == TypeKind::Float) return number;
  if (c.to.kind == TypeKind::Number) return to_number(float_digits(number, c.to.scale), c.to);
  const std::optional<Int128> micros = float_digits(number, 6);
  return micros ? from_number({*micros, 6}, c) : std::nullopt;
}

Converted from_variant(const std::string& variant, const Conversion& c) {
  const json::Kind kind = json::kind_of(variant);
  if (kind == json::Kind::Null) return Value{};
  if (c.to.kind == TypeKind::Array) return kind == json::Kind::Array ? variant : '[' + variant + ']';
  if (c.to.kind == TypeKind::Object) return kind == json::Kind::Object ? Converted(variant) : std::nullopt;
  if (c.to.kind == TypeKind::Varchar) {
    if (kind == json::Kind::Object && xml::is_element(variant)) return to_string_value(xml::text(variant), c.to);
    return to_string_value(
        kind == json::Kind::Double ? float_text(parse_float(variant).value_or(0)) : json::unquote(variant), c.to);
  }
  if (kind == json::Kind::Typed && !is_convertible(json::type_of(variant), c.to.kind)) return std::nullopt;
  if (kind == json::Kind::String || kind == json::Kind::Typed) return from_text(json::unquote(variant), c);
  const bool to_scalar = c.to.is_numeric() || c.to.kind == TypeKind::Boolean;
  if (kind == json::Kind::Boolean && to_scalar) return from_number({variant == "true" ? 1 : 0}, c);
  if (kind == json::Kind::Double && to_scalar) return from_float(parse_float(variant).value_or(0), c);
  const std::optional<Decimal> number = parse_decimal(variant);
  if (number && to_scalar) return from_number(*number, c);
  if (!number || !c.to.is_timestamp()) return std::nullopt;
  if (kind == json::Kind::Double || number->scale > 0) return from_epoch(*number, c.to, c.time_zone);
  const std::optional<Int128> nanos = epoch_nanoseconds(number->digits);
  return nanos ? from_epoch({*nanos, kNanosecondScale}, c.to, c.time_zone) : std::nullopt;
}

Converted to_structured(const Value& value, const Conversion& c) {
  if (!c.from.is_semi_structured()) return std::nullopt;
  try {
    std::optional<std::string> json = cast_to_structured(std::get<std::string>(value), c, FieldMatch::ByName);
    return json ? Value(*std::move(json)) : Value();
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string_view snowflake_name(TypeKind kind) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"NULL", "BOOLEAN", "FIXED", "REAL", "TEXT", "BINARY", "DATE", "TIME",
                                       "TIMESTAMP_NTZ", "TIMESTAMP_LTZ", "TIMESTAMP_TZ", "VARIANT", "OBJECT", "ARRAY"});
  return kNames.at(static_cast<std::size_t>(kind));
}

Error text_error(const std::string& text, const std::string& shown, const Type& to) {
  const auto unrecognized = [&](ErrorCode code, std::string_view what) {
    return Error(code, fmt::format("{} '{}' is not recognized", what, shown));
  };
  switch (to.kind) {
    case TypeKind::Boolean:
      return unrecognized(errc::kBadBoolean, "Boolean value");
    case TypeKind::Number:
    case TypeKind::Float:
      if (!is_number_text(trimmed(text))) return unrecognized(errc::kBadNumber, "Numeric value");
      return {errc::kNumberTooLarge, fmt::format("Numeric value '{}' is out of range", shown)};
    case TypeKind::Binary:
      return {errc::kBadEncoding, fmt::format("The following string is not a legal hex-encoded value: '{}'", shown)};
    case TypeKind::Date:
      return unrecognized(errc::kBadDate, "Date");
    case TypeKind::Time:
      return unrecognized(errc::kBadTime, "Time");
    default:
      return unrecognized(errc::kBadTimestamp, "Timestamp");
  }
}

}  // namespace

bool is_convertible(TypeKind from, TypeKind to) {
  const Type source{from};
  const Type target{to};
  if (from == to || from == TypeKind::Null || from == TypeKind::Variant) return true;
  if (to == TypeKind::Varchar || to == TypeKind::Variant || to == TypeKind::Array) return true;
  if (from == TypeKind::Varchar) return to != TypeKind::Object;
  if (from == TypeKind::Boolean) return target.is_numeric();
  if (source.is_numeric()) return target.is_numeric() || to == TypeKind::Boolean || target.is_timestamp();
  if (from == TypeKind::Date) return target.is_timestamp();
  return source.is_timestamp() && (target.is_timestamp() || to == TypeKind::Date || to == TypeKind::Time);
}

bool depends_on_time_zone(TypeKind from, TypeKind to) {
  if (from == to || (from == TypeKind::TimestampTz && to == TypeKind::TimestampLtz)) return false;
  return from == TypeKind::TimestampLtz || to == TypeKind::TimestampLtz || to == TypeKind::TimestampTz ||
         (from == TypeKind::Variant && to == TypeKind::TimestampNtz);
}

std::optional<Value> convert(const Value& value, const Conversion& conversion) {
  const Type& from = conversion.from;
  const Type& to = conversion.to;
  if (is_null(value)) return Value{};
  if (to.structure) return to_structured(value, conversion);
  if (to.kind == TypeKind::Variant) return variant_of(value, from, conversion.time_zone);
  if (from.is_semi_structured()) return from_variant(std::get<std::string>(value), conversion);
  if (to.kind == TypeKind::Array) return '[' + variant_of(value, from, conversion.time_zone) + ']';
  if (from.kind == TypeKind::Varchar) return from_text(std::get<std::string>(value), conversion);
  if (to.kind == TypeKind::Varchar) return to_string_value(value_text(value, from, conversion.time_zone), to);
  switch (from.kind) {
    case TypeKind::Boolean:
      return from_number({std::get<bool>(value) ? 1 : 0}, conversion);
    case TypeKind::Number:
      return from_number({std::get<Int128>(value), from.scale}, conversion);
    case TypeKind::Float:
      return from_float(std::get<double>(value), conversion);
    case TypeKind::Binary:
      return to_string_value(std::get<std::string>(value), to);
    default:
      return temporal_value(wall_time(std::get<Int128>(value), from.kind, conversion.time_zone), to,
                            conversion.time_zone);
  }
}

Error conversion_error(const Value& value, const Conversion& conversion) {
  constexpr std::size_t kMostShown = 200;
  const Type& from = conversion.from;
  const Type& to = conversion.to;
  const std::string text = value_text(value, from, conversion.time_zone);
  const std::string_view start = utf8::prefix(text, kMostShown);
  const std::string shown = start.size() < text.size() ? std::string(start) + "..." : text;
  if (to.structure) return {errc::kBadVariant, fmt::format("Failed to cast the value {} to {}", shown, to_string(to))};
  const bool is_bytes = from.kind == TypeKind::Binary || (from.kind == TypeKind::Varchar && hex_decode(text));
  if (to.kind == TypeKind::Varchar || (to.kind == TypeKind::Binary && is_bytes)) {
    return {errc::kTooLong, fmt::format("String '{}' is too long and would be truncated", shown)};
  }
  if (from.is_semi_structured()) {
    return {errc::kBadVariant, fmt::format("Failed to cast variant value {} to {}", shown, snowflake_name(to.kind))};
  }
  if (from.kind != TypeKind::Varchar && to.kind == TypeKind::Number) return number_out_of_range(to, shown);
  return text_error(text, shown, to);
}

WallTime wall_time(Int128 value, TypeKind kind, std::string_view time_zone) {
  if (kind == TypeKind::Date) return {static_cast<Micros>(value) * kMicrosPerDay};
  if (kind == TypeKind::TimestampTz) {
    const ZonedTime time = ZonedTime::unpack(value);
    return {time.wall(), time.offset_minutes, time.nanos};
  }
  const FineTime time = FineTime::of(value);
  if (kind != TypeKind::TimestampLtz) return {time.micros, std::nullopt, time.nanos};
  const ZonedTime local = instant_in_zone(time.micros, time_zone);
  return {local.wall(), local.offset_minutes, time.nanos};
}

Int128 temporal_value(const WallTime& time, const Type& type, std::string_view time_zone) {
  if (type.kind == TypeKind::Date) return floor_divide(time.time, kMicrosPerDay);
  FineTime wall{time.time, time.nanos};
  if (type.scale < kNanosecondScale) {
    const auto step = static_cast<std::int64_t>(power_of_ten(kNanosecondScale - type.scale));
    wall = FineTime::of(wall.count() - (extract_part(DatePart::Nanosecond, wall) % step));
  }
  if (type.kind == TypeKind::Time) return FineTime{floor_modulo(wall.micros, kMicrosPerDay), wall.nanos}.count();
  if (type.kind == TypeKind::TimestampNtz) return wall.count();
  ZonedTime zoned = time.offset_minutes ? ZonedTime::from_wall(wall.micros, *time.offset_minutes)
                                        : wall_time_in_zone(wall.micros, time_zone);
  zoned.nanos = wall.nanos;
  return type.kind == TypeKind::TimestampTz ? zoned.packed() : zoned.utc_nanoseconds();
}

Error number_out_of_range(const Type& type, std::string_view value) {
  return {errc::kOutOfRange, fmt::format("Number out of representable range: type FIXED({},{}){}{}", type.precision,
                                         type.scale, value.empty() ? "" : ", value ", value)};
}

}  // namespace firn
