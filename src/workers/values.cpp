#include "workers/values.h"

#include <fmt/format.h>

#include <cmath>

#include "base/overloaded.h"
#include "base/strings.h"
#include "types/convert.h"
#include "types/json.h"
#include "types/time_zone.h"
#include "types/value_text.h"

namespace firn::workers {
namespace {

void append_count(std::string& out, Int128 count, const Type& type) {
  const auto to = std::back_inserter(out);
  if (type.kind == TypeKind::TimestampTz) {
    const ZonedTime time = ZonedTime::unpack(count);
    fmt::format_to(to, "[{},{}]", FineTime::of(time.utc_nanoseconds()).micros, time.offset_minutes);
  } else if (type.kind == TypeKind::TimestampLtz) {
    fmt::format_to(to, "[{},0]", FineTime::of(count).micros);
  } else if (type.counts_nanoseconds()) {
    fmt::format_to(to, "{}", FineTime::of(count).micros);
  } else if (type.scale > 0) {
    out += json::string(number_text(count, type.scale));
  } else if (count == static_cast<std::int64_t>(count)) {
    const fmt::format_int digits(static_cast<std::int64_t>(count));
    out.append(digits.data(), digits.size());
  } else {
    out += number_text(count);
  }
}

}  // namespace

void append_value(std::string& out, const Value& value, const Type& type) {
  std::visit(Overloaded{[&](std::monostate) { out += json::kNull; }, [&](bool truth) { out += json::boolean(truth); },
                        [&](Int128 count) { append_count(out, count, type); },
                        [&](double number) {
                          if (std::isfinite(number)) {
                            fmt::format_to(std::back_inserter(out), "{}", number);
                          } else {
                            out += json::string(json::floating(number));
                          }
                        },
                        [&](const std::string& text) {
                          if (type.kind == TypeKind::Binary) {
                            out += json::string(hex_encode(text));
                          } else {
                            out += type.is_semi_structured() ? json::string(json::plain(text)) : json::string(text);
                          }
                        }},
             value);
}

Value value_from(std::string_view cell, const Type& type, std::string_view time_zone) {
  if (cell == json::kNull) return {};
  Value text = json::unquote(cell);
  Conversion conversion{Type::varchar(), type, time_zone};
  if (type.is_semi_structured()) {
    text = json::parse(std::get<std::string>(text)).value_or(std::string(cell));
    conversion.from = Type::variant();
  }
  std::optional<Value> value = convert(text, conversion);
  if (!value) throw conversion_error(text, conversion);
  return *std::move(value);
}

}  // namespace firn::workers
