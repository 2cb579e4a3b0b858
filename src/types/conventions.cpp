#include "types/conventions.h"

#include "base/base64.h"
#include "types/convert.h"
#include "types/time_text.h"
#include "types/value_text.h"

namespace firn {
namespace {

/// Returns the format with `digits` after each FF that has no count of its own.
std::string with_fraction_digits(std::string_view format, int digits) {
  std::string sized(format);
  std::ptrdiff_t added = 0;
  for (const TimeToken& token : time_tokens(format)) {
    if (token.element != TimeToken::Element::Fraction || !token.text.empty()) continue;
    sized.insert(sized.begin() + (token.text.data() - format.data()) + added++, static_cast<char>('0' + digits));
  }
  return sized;
}

}  // namespace

std::string_view Conventions::input_format(TypeKind kind) const {
  if (kind == TypeKind::Date) return date_input;
  if (kind == TypeKind::Time) return time_input;
  if (kind == TypeKind::Binary) return binary_input;
  return Type{kind}.is_timestamp() ? timestamp_input : std::string_view();
}

std::string_view Conventions::output_format(TypeKind kind) const {
  switch (kind) {
    case TypeKind::Binary:
      return binary_output;
    case TypeKind::Date:
      return date_output;
    case TypeKind::Time:
      return time_output;
    case TypeKind::TimestampNtz:
      return ntz_output;
    case TypeKind::TimestampLtz:
      return ltz_output;
    case TypeKind::TimestampTz:
      return tz_output;
    default:
      return {};
  }
}

std::string output_text(const Value& value, const Type& type, std::string_view time_zone,
                        const Conventions& conventions) {
  const std::string_view format = conventions.output_format(type.kind);
  if (format.empty() || is_null(value)) return value_text(value, type, time_zone);
  if (type.kind == TypeKind::Binary) return base64_encode(std::get<std::string>(value));
  const WallTime wall = wall_time(std::get<Int128>(value), type.kind, time_zone);
  if (!type.has_time_of_day() || type.scale == 9) return format_time(wall, format);
  return format_time(wall, with_fraction_digits(format, type.scale));
}

}  // namespace firn
