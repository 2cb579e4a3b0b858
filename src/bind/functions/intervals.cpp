// Binds INTERVAL literals, in date arithmetic and in window frames.

#include <fmt/core.h>

#include "base/join.h"
#include "base/strings.h"
#include "bind/coercion.h"
#include "bind/functions/definition.h"
#include "bind/functions/lowering.h"
#include "bind/functions/operators.h"
#include "types/decimal.h"

namespace firn::bind {
namespace {

using plan::ExprRef;

struct Step {
  std::int64_t count;
  DatePart unit;
};

/// Parses text such as `1 day, 2 hours`. A number without a unit counts seconds.
std::vector<Step> parse_interval(std::string_view text, const ScalarContext& context) {
  std::vector<Step> steps;
  for (std::string_view piece : split_text(text, ",")) {
    piece = trimmed(piece);
    const std::size_t end = std::min(piece.find_first_not_of("+-0123456789"), piece.size());
    const std::optional<Int128> count = parse_digits(piece.substr(0, end), 0);
    const std::optional<DatePart> unit = end == piece.size() ? DatePart::Second : date_part_named(piece.substr(end));
    if (!count || !fits_precision(*count, 18) || !unit || !is_unit(*unit)) {
      throw compilation_error(
          errc::kSyntax,
          fmt::format("Invalid interval '{}': write whole numbers with units, as in '1 day, 2 hours'", text),
          context.location);
    }
    steps.push_back({static_cast<std::int64_t>(*count), *unit});
  }
  return steps;
}

}  // namespace

ExprRef bind_interval(const ExprRef& value, std::string_view text, bool subtract, const ScalarContext& context) {
  ExprRef result = to_temporal(value, context);
  for (const Step& step : parse_interval(text, context)) {
    result = add_time(step.unit, plan::integer(subtract ? -step.count : step.count), result, context);
  }
  return result;
}

ExprRef bind_frame_interval(std::string_view text, const Type& key, const ScalarContext& context) {
  if (key.kind != TypeKind::Date && key.kind != TypeKind::TimestampNtz && key.kind != TypeKind::TimestampLtz) {
    throw compilation_error(errc::kUnsupported,
                            "A frame with an INTERVAL needs a DATE, TIMESTAMP_NTZ or TIMESTAMP_LTZ to order by.",
                            context.location);
  }
  return plan::text(join_text(parse_interval(text, context), " ", [&](const Step& step) {
    if (step.count < 0)
      throw compilation_error(errc::kInvalidValue, "A frame's INTERVAL cannot be negative.", context.location);
    if (step.unit == DatePart::Nanosecond && key.kind != TypeKind::Date)
      return fmt::format("{} nanoseconds", step.count);
    const Micros later = add_units(step.unit, step.count, {}).micros;
    if (step.unit > DatePart::Month) return fmt::format("{} microseconds", later);
    return fmt::format("{} months", count_boundaries(DatePart::Month, 0, later));
  }));
}

}  // namespace firn::bind
