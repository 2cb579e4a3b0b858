#include "connectors/postgres/types.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"

namespace firn::connectors::postgres {

namespace {

constexpr int kLongestBinary = 67'108'864;

bool needs_no_quotes(const std::string& name) {
  const auto is_plain = [](char c) { return is_ascii_letter(c) || is_ascii_digit(c) || c == '_' || c == '$'; };
  return std::ranges::all_of(name, is_plain);
}

/// A `numeric` has its precision and scale in its modifier, after four is taken off. The scale may be negative.
Type numeric_type(int modifier) {
  constexpr unsigned kScaleBits = 16;
  constexpr unsigned kScaleMask = 0x7ff;
  constexpr unsigned kScaleSign = 0x400;
  if (modifier < 0) return Type::number(kMaxPrecision, kLeastOpenScale);
  const auto bits = static_cast<unsigned>(modifier - 4);
  const auto precision = static_cast<int>(bits >> kScaleBits);
  const int scale = static_cast<int>((bits & kScaleMask) ^ kScaleSign) - static_cast<int>(kScaleSign);
  return Type::number(std::min(kMaxPrecision, std::max(precision - std::min(scale, 0), scale)),
                      std::clamp(scale, 0, kMaxPrecision - 1));
}

}  // namespace

std::string snowflake_name(const std::string& name) {
  return needs_no_quotes(name) && name == ascii_lower(name) ? ascii_upper(name) : name;
}

std::string postgres_name(const std::string& name) {
  return needs_no_quotes(name) && name == ascii_upper(name) ? ascii_lower(name) : name;
}

Type element_type(const catalog::UpstreamColumn& column) {
  switch (column.type) {
    case Bool:
      return Type::boolean();
    case Int2:
    case Int4:
    case Int8:
    case Oid:
      return Type::number();
    case Numeric:
      return numeric_type(column.modifier);
    case Float4:
    case Float8:
      return Type::floating();
    case Bytea:
      return Type::binary(kLongestBinary);
    case Date:
      return Type::date();
    case Time:
      return Type::time(kMicrosecondScale);
    case Timestamp:
      return Type::timestamp_ntz(kMicrosecondScale);
    case TimestampTz:
      return Type::timestamp_ltz(kMicrosecondScale);
    case Json:
    case Jsonb:
      return Type::variant();
    default:
      return kTextType;
  }
}

Type field_type(const catalog::UpstreamColumn& column) {
  return column.is_array ? Type::array() : element_type(column);
}

bool has_open_scale(const catalog::UpstreamColumn& column) {
  return column.type == Numeric && column.modifier < 0 && !column.is_array;
}

std::string declared_type(const Type& type) {
  switch (type.kind) {
    case TypeKind::Boolean:
      return "boolean";
    case TypeKind::Number:
      return type.scale == 0 && type.precision <= Type::counter().precision
                 ? "bigint"
                 : fmt::format("numeric({},{})", type.precision, type.scale);
    case TypeKind::Float:
      return "double precision";
    case TypeKind::Binary:
      return "bytea";
    case TypeKind::Date:
      return "date";
    case TypeKind::Time:
      return "time without time zone";
    case TypeKind::TimestampNtz:
      return "timestamp without time zone";
    case TypeKind::TimestampLtz:
    case TypeKind::TimestampTz:
      return "timestamp with time zone";
    case TypeKind::Variant:
    case TypeKind::Object:
    case TypeKind::Array:
      return "jsonb";
    case TypeKind::Null:
    case TypeKind::Varchar:
      break;
  }
  return "text";
}

bool keeps_values(const Type& type, std::uint32_t id, int modifier) {
  if (id == Text || id == Varchar) return true;
  if (type.kind == TypeKind::Varchar) return false;
  const Type own = element_type({.type = id, .modifier = modifier});
  if (type.kind == TypeKind::Float) return id == Float8;
  if (type.kind == TypeKind::Number)
    return own.kind == TypeKind::Number && ((id == Numeric && modifier < 0) || own.scale >= type.scale);
  const bool has_digits =
      !type.has_time_of_day() || modifier < 0 || modifier >= std::min(type.scale, kMicrosecondScale);
  return has_digits && declared_type(own) == declared_type(type);
}

}  // namespace firn::connectors::postgres
