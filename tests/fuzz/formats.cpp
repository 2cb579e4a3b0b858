// Numbers, dates and durations as text. The input is a format, a line end, and a value.
#include <array>

#include "base/durations.h"
#include "target.h"
#include "types/convert.h"
#include "types/field_text.h"
#include "types/number_format.h"
#include "types/number_reading.h"
#include "types/number_writing.h"
#include "types/value_text.h"

namespace firn::fuzz {
namespace {

constexpr std::array kTypes{Type::boolean(),  Type::number(),        Type::number(38, 37),  Type::number(5, 2),
                            Type::floating(), Type::varchar(3),      Type::binary(),        Type::date(),
                            Type::time(3),    Type::timestamp_ntz(), Type::timestamp_ltz(), Type::timestamp_tz()};
constexpr std::string_view kZone = "America/St_Johns";

void use_format(std::string_view format, std::string_view text) {
  attempt([&] { plain_number_text(text, format); });
  attempt([&] { format_number(parse_decimal(text).value_or(Decimal{-123456, 2}), format); });
  attempt([&] { parse_date_and_time(text, format); });
  attempt([&] { format_time(parse_time(text, format).value_or(WallTime{}), format); });
  attempt([&] { format_time(detect_timestamp(text).value_or(WallTime{}), format); });
}

void cast(std::string_view text, const Type& type) {
  const Conversion conversion{Type::varchar(), type, kZone};
  const std::optional<Value> value = convert(std::string(text), conversion);
  if (!value) throw conversion_error(std::string(text), conversion);
  const std::string shown = value_text(*value, type, kZone);
  if (type.kind == TypeKind::Number) require(convert(shown, conversion) == value, "a number's text casts back to it");
  for (const Type& other : kTypes) {
    if (is_convertible(type.kind, other.kind)) attempt([&] { convert(*value, {type, other, kZone}); });
  }
}

void read(std::string_view text) {
  const std::string_view format = take_line(text);
  use_format(format, text);
  attempt([&] { duration_text(parse_duration(text).value_or(Duration{})); });
  const Spelling spelling = Spelling::from_code(static_cast<int>(format.size()));
  for (const Type& type : kTypes) {
    attempt([&] { cast(text, type); });
    attempt([&] { read_field(text, type, spelling, kZone); });
  }
}

}  // namespace
}  // namespace firn::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  firn::fuzz::read(firn::fuzz::as_text(data, size));
  return 0;
}
