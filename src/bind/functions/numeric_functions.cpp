// The numeric functions.

#include <algorithm>
#include <limits>
#include <numbers>

#include "base/strings.h"
#include "bind/coercion.h"
#include "bind/functions/definition.h"
#include "bind/functions/lowering.h"
#include "bind/functions/operators.h"
#include "types/decimal.h"

namespace firn::bind {
namespace {

using plan::ExprRef;
using plan::Exprs;
using plan::Function;

ExprRef round_to(const Invocation& call, Rounding rounding) {
  const Type& type = call[0]->type;
  const Exprs args{call[0], call[1], code_of(rounding)};
  if (type.kind == TypeKind::Float) return plan::call(Function::RoundFloat, args, kFloat);
  const std::optional<std::int64_t> places = constant_integer(call[1]);
  if (places && *places >= type.scale) return call[0];
  const int scale = places ? static_cast<int>(std::max<std::int64_t>(*places, 0)) : type.scale;
  // Rounding up to tens or more can give any number of digits.
  const bool away = rounding == Rounding::Floor || rounding == Rounding::Ceiling;
  const Type result = number_type(away && places.value_or(-1) < 0 ? kMaxPrecision : leading_digits(type) + 1, scale);
  if (places == scale && rounding == Rounding::HalfAwayFromZero) return explicit_cast(call[0], result, call.context);
  return plan::call(Function::Round, args, result);
}

template <Rounding Mode>
ExprRef rounded(const Invocation& call) {
  return round_to(call, Mode);
}

ExprRef round_with_mode(const Invocation& call) {
  if (!call.has(2)) return round_to(call, Rounding::HalfAwayFromZero);
  if (call[0]->type.kind == TypeKind::Float) throw argument_types_error(call.name, call.args, call.context);
  const std::string* mode = constant_text(call[2]);
  if (mode != nullptr && same_ignoring_case(*mode, "HALF_TO_EVEN")) return round_to(call, Rounding::HalfToEven);
  if (mode != nullptr && same_ignoring_case(*mode, "HALF_AWAY_FROM_ZERO"))
    return round_to(call, Rounding::HalfAwayFromZero);
  throw call.error("the mode must be 'HALF_AWAY_FROM_ZERO' or 'HALF_TO_EVEN'");
}

ExprRef truncated(const Invocation& call) {
  const Type& type = call[0]->type;
  if (call.has(1) && (type.is_timestamp() || type.kind == TypeKind::Date || type.kind == TypeKind::Time)) {
    return call.apply("DATE_TRUNC", {call[1], call[0]});
  }
  const ExprRef value = to_numeric(call[0], call.context);
  ExprRef places = call.has(1) ? to_integer(call[1], call.context) : plan::integer(0);
  // No NUMBER has digits further out, and a FLOAT is treated alike.
  if (const std::optional<std::int64_t> known = constant_integer(places); known && std::abs(*known) > kMaxPrecision) {
    places = plan::integer(*known < 0 ? -kMaxPrecision : kMaxPrecision);
  } else if (!known && value->type.kind == TypeKind::Float) {
    places = call.apply(
        "LEAST", {call.apply("GREATEST", {places, plan::integer(-kMaxPrecision)}), plan::integer(kMaxPrecision)});
  }
  return round_to({call.name, {value, places}, call.context}, Rounding::TowardZero);
}

ExprRef compute(const Invocation& call, Arithmetic op, const ExprRef& a, const ExprRef& b) {
  return bind_arithmetic(op, a, b, call.context);
}

template <bool NullIsZero>
ExprRef divide_or_zero(const Invocation& call) {
  const ExprRef zero = number_literal("0");
  const ExprRef divisor = NullIsZero ? call.apply("ZEROIFNULL", {call[1]}) : call[1];
  const ExprRef quotient = compute(call, Arithmetic::Divide, call[0], divisor);
  const ExprRef is_zero = bind_comparison(Function::Equal, divisor, zero, call.context);
  return plan::if_else(plan::all_of({is_zero, plan::is_not_null(call[0])}),
                       explicit_cast(zero, quotient->type, call.context), quotient);
}

ExprRef hash(const Invocation& call) {
  const auto has_equal_forms = [](const ExprRef& arg) {
    const TypeKind kind = arg->type.kind;
    return kind == TypeKind::Float || kind == TypeKind::TimestampLtz || kind == TypeKind::TimestampTz ||
           arg->type.is_semi_structured();
  };
  ExprRef values = bind_array(call.args, call.context);
  if (std::ranges::any_of(call.args, has_equal_forms)) values = plan::call(Function::HashForm, {values}, kArray);
  return plan::call(Function::Hash, {values}, Type::number(19));
}

ExprRef cotangent(const Invocation& call) {
  return with_value(call[0], [&](const ExprRef& angle) {
    return plan::if_else(plan::compare(Function::Equal, angle, real(0)), real(std::numeric_limits<double>::infinity()),
                         compute(call, Arithmetic::Divide, real(1), plan::call(Function::Tan, {angle}, kFloat)));
  });
}

/// Returns the count of buckets, which must be positive.
ExprRef bucket_count(const Invocation& call) {
  if (constant_integer(call[3]).value_or(0) > 0) return call[3];
  const ExprRef refusal =
      plan::fail(errc::kInvalidValue, plan::text("WIDTH_BUCKET needs a positive count of buckets"), call[3]->type);
  return plan::if_else(bind_comparison(Function::Less, call[3], plan::integer(1), call.context), refusal, call[3]);
}

ExprRef width_bucket(const Invocation& call) {
  const auto minus = [&](const ExprRef& a, const ExprRef& b) { return compute(call, Arithmetic::Subtract, a, b); };
  const ExprRef scaled = compute(call, Arithmetic::Multiply, minus(call[0], call[1]), bucket_count(call));
  const ExprRef below = call.apply("FLOOR", {compute(call, Arithmetic::Divide, scaled, minus(call[2], call[1]))});
  const ExprRef within = call.apply("GREATEST", {call.apply("LEAST", {below, call[3]}), plan::integer(-1)});
  return explicit_cast(compute(call, Arithmetic::Add, within, plan::integer(1)), kCount, call.context);
}

ExprRef haversine(const Invocation& call) {
  constexpr double kEarthDiameterKm = 2 * 6371.0;
  const auto times = [&](const ExprRef& a, const ExprRef& b) { return compute(call, Arithmetic::Multiply, a, b); };
  const auto of_degrees = [&](const char* name, const ExprRef& angle) {
    return call.apply(name, {call.apply("RADIANS", {angle})});
  };
  const auto spread = [&](std::size_t i) {
    return call.apply("SQUARE",
                      {of_degrees("SIN", times(compute(call, Arithmetic::Subtract, call[i + 2], call[i]), real(0.5)))});
  };
  const ExprRef across = times(times(of_degrees("COS", call[0]), of_degrees("COS", call[2])), spread(1));
  const ExprRef chord = call.apply("LEAST", {compute(call, Arithmetic::Add, spread(0), across), real(1)});
  return times(real(kEarthDiameterKm), call.apply("ASIN", {call.apply("SQRT", {chord})}));
}

}  // namespace

FunctionFamily numeric_functions() {
  using Call = const Invocation&;
  return {
      {"ABS", "number x", "The absolute value.", same_type<Function::Abs>},
      {"ACOS", "float x", "The arc cosine.", primitive<Function::Acos, kFloat>},
      {"ACOSH", "float x", "The inverse hyperbolic cosine.", primitive<Function::Acosh, kFloat>},
      {"ASIN", "float x", "The arc sine.", primitive<Function::Asin, kFloat>},
      {"ASINH", "float x", "The inverse hyperbolic sine.", primitive<Function::Asinh, kFloat>},
      {"ATAN", "float x", "The arc tangent.", primitive<Function::Atan, kFloat>},
      {"ATAN2", "float y, float x", "The angle of the point (x, y).", primitive<Function::Atan2, kFloat>},
      {"ATANH", "float x", "The inverse hyperbolic tangent.", primitive<Function::Atanh, kFloat>},
      {"CBRT", "float x", "The cube root.", primitive<Function::Cbrt, kFloat>},
      {"CEIL", "number x, [integer places = 0]", "Rounded up.", rounded<Rounding::Ceiling>},
      {"COS", "float radians", "The cosine.", primitive<Function::Cos, kFloat>},
      {"COSH", "float x", "The hyperbolic cosine.", primitive<Function::Cosh, kFloat>},
      {"COT", "float radians", "The cotangent; infinity at 0.", cotangent},
      {"DEGREES", "float radians", "An angle in degrees.",
       [](Call c) { return compute(c, Arithmetic::Multiply, c[0], real(180 / std::numbers::pi)); }},
      {"DIV0", "number dividend, number divisor", "The quotient, or zero if the divisor is zero.",
       divide_or_zero<false>},
      {"DIV0NULL", "number dividend, number divisor", "The quotient, or zero if the divisor is zero or NULL.",
       divide_or_zero<true>},
      {"EXP", "float x", "e to a power.", primitive<Function::Exp, kFloat>},
      {"FACTORIAL", "integer n", "The product of the numbers from 1 to n, for n up to 33.",
       primitive<Function::Factorial, Type::number(37)>},
      {"FLOOR", "number x, [integer places = 0]", "Rounded down.", rounded<Rounding::Floor>},
      {"HASH", "any value...",
       "A 64-bit hash, never NULL. Equal numbers hash alike, and so do equal instants. The hashes are Firn's own, and "
       "differ from Snowflake's.",
       hash},
      {"HAVERSINE", "float lat1, float lon1, float lat2, float lon2",
       "The distance over the Earth between two points, in kilometres.", haversine},
      {"LN", "float x", "The natural logarithm.", primitive<Function::Ln, kFloat>},
      {"LOG", "float base, float x", "The logarithm to a base.", primitive<Function::Log, kFloat>},
      {"MOD", "number dividend, number divisor", "The remainder, with the dividend's sign.",
       [](Call c) { return compute(c, Arithmetic::Modulo, c[0], c[1]); }},
      {"PI", "", "The number pi.", [](Call) { return real(std::numbers::pi); }},
      {"POWER POW", "float base, float exponent", "A number to a power.", primitive<Function::Power, kFloat>},
      {"RADIANS", "float degrees", "An angle in radians.",
       [](Call c) { return compute(c, Arithmetic::Multiply, c[0], real(std::numbers::pi / 180)); }},
      {"ROUND", "number expr, [integer scale = 0], [text rounding_mode]",
       "Rounded, with halves away from zero unless the mode is 'HALF_TO_EVEN'.", round_with_mode},
      {"SIGN", "number x", "-1, 0 or 1.", primitive<Function::Sign, Type::number(2)>},
      {"SIN", "float radians", "The sine.", primitive<Function::Sin, kFloat>},
      {"SINH", "float x", "The hyperbolic sine.", primitive<Function::Sinh, kFloat>},
      {"SQRT", "float x", "The square root.", primitive<Function::Sqrt, kFloat>},
      {"SQUARE", "float x", "The square.", [](Call c) { return c.apply("POWER", {c[0], real(2)}); }},
      {"TAN", "float radians", "The tangent.", primitive<Function::Tan, kFloat>},
      {"TANH", "float x", "The hyperbolic tangent.", primitive<Function::Tanh, kFloat>},
      {"TRUNC TRUNCATE", "any x, [any places]",
       "Rounded towards zero. Of a date or time and a quoted part, DATE_TRUNC.", truncated},
      {"WIDTH_BUCKET", "float x, float low, float high, integer count",
       "Which of `count` equal buckets holds the value, from 1; 0 below them, and one more above.", width_bucket},
  };
}

}  // namespace firn::bind
