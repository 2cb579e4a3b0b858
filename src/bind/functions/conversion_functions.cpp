// The functions that convert between types, such as TO_NUMBER.

#include "base/strings.h"
#include "bind/coercion.h"
#include "bind/formats.h"
#include "bind/functions/definition.h"
#include "bind/functions/lowering.h"
#include "bind/functions/operators.h"
#include "types/decimal.h"

namespace firn::bind {
namespace {

using plan::ExprRef;
using plan::Function;

bool is_lenient(const Invocation& call) { return call.name.starts_with("TRY_"); }

ExprRef cast(const Invocation& call, const ExprRef& value, const Type& type) {
  if (!is_lenient(call)) return explicit_cast(value, type, call.context);
  return try_cast(value->type.kind == TypeKind::Variant ? to_text(value, call.context) : value, type, call.context);
}

template <Type Target>
ExprRef cast_to(const Invocation& call) {
  return cast(call, call[0], Target);
}

bool has_format(const Invocation& call) {
  if (!call.has(1) || call[1]->type.is_numeric()) return false;
  const std::string* format = constant_text(call[1]);
  return format == nullptr || !same_ignoring_case(*format, "AUTO");
}

ExprRef plain_number(const Invocation& call) {
  if (!has_format(call)) return call[0];
  return plan::call(Function::PlainNumber,
                    {to_text(call[0], call.context), to_text(call[1], call.context), plan::boolean(is_lenient(call))},
                    kText);
}

/// Converts text to a NUMBER, where a missing mantissa or exponent counts as 0: `E` is 0, and `7E` is 7.
ExprRef cast_completing(const Invocation& call, const Type& type) {
  return with_value(call[0], [&](const ExprRef& text) {
    const ExprRef completed =
        call.apply("REGEXP_REPLACE",
                   {text, plan::text(R"(^\s*([+-]?)(?:([0-9]+\.?[0-9]*|\.[0-9]+)[eE][+-]?|[eE][+-]?[0-9]*)\s*$)"),
                    plan::text(R"(\10\2)")});
    return plan::call(Function::Coalesce, {try_cast(text, type, call.context), cast(call, completed, type)}, type);
  });
}

ExprRef to_number(const Invocation& call) {
  const std::size_t first = call.has(1) && !call[1]->type.is_numeric() ? 2 : 1;
  if (call.has(first + 2)) throw argument_types_error(call.name, call.args, call.context);
  const auto precision = static_cast<int>(call.has(first) ? call.constant(first, 1, kMaxPrecision) : kMaxPrecision);
  const auto scale =
      static_cast<int>(call.has(first + 1) ? call.constant(first + 1, 0, std::min(precision, kMaxPrecision - 1)) : 0);
  const Type type = Type::number(precision, scale);
  const std::string* text = constant_text(call[0]);
  const bool may_be_partial = call[0]->type.kind == TypeKind::Varchar && (text == nullptr || !is_number_text(*text));
  return may_be_partial && !has_format(call) ? cast_completing(call, type) : cast(call, plain_number(call), type);
}

ExprRef to_time_type(const Invocation& call, const Type& target) {
  const Type& from = call[0]->type;
  if (call.has(1) && call[1]->type.is_numeric()) {
    const auto scale = static_cast<int>(call.constant(1, 0, 9));
    const ExprRef count = from.is_numeric() ? call[0] : explicit_cast(call[0], kInteger, call.context);
    const ExprRef unit = plan::literal(Int128{1}, number_type(1, scale));
    return explicit_cast(bind_arithmetic(Arithmetic::Multiply, count, unit, call.context), target, call.context);
  }
  if (from.is_numeric() && !has_format(call) && !target.is_timestamp())
    return cast(call, to_text(call[0], call.context), target);
  if (call.has(1) && !has_format(call) && from.kind == TypeKind::Varchar) {
    // 'AUTO' overrides the session's input format.
    return plan::call(is_lenient(call) ? Function::TryCast : Function::Cast,
                      {call[0], plan::text(call.context.environment.time_zone())}, target);
  }
  if (!has_format(call) || from.is_timestamp() || from.kind == TypeKind::Date) return cast(call, call[0], target);
  return parse_temporal(to_text(call[0], call.context), to_text(call[1], call.context), target, {is_lenient(call)},
                        call.context);
}

template <Type Target>
ExprRef to_time(const Invocation& call) {
  return to_time_type(call, Target);
}

ExprRef to_timestamp(const Invocation& call) {
  return to_time_type(call, {call.context.environment.conventions().timestamp_kind, 0, 9});
}

ExprRef to_char(const Invocation& call) {
  const Type& type = call[0]->type;
  if (!call.has(1) || type.kind == TypeKind::Null) return explicit_cast(call[0], kText, call.context);
  if (type.kind == TypeKind::Binary) return call.to(Function::Encode, kText);
  if (type.is_numeric())
    return call.to(type.kind == TypeKind::Float ? Function::FormatFloat : Function::FormatNumber, kText);
  return format_temporal(to_temporal(call[0], call.context), call[1], call.context);
}

ExprRef to_binary(const Invocation& call) {
  const std::string& usual = call.context.environment.conventions().binary_input;
  const ExprRef encoding = call.has(1) ? call[1] : plan::text(usual.empty() ? "HEX" : usual);
  return plan::call(Function::Decode, {call[0], encoding, plan::boolean(is_lenient(call))}, Type::binary());
}

/// Returns the bytes in which Snowflake would hold a NUMBER: enough for the literal, or for any value of the type.
int storage_bytes(const ExprRef& number) {
  const auto* constant = number->as<plan::Literal>();
  const Int128* digits = constant != nullptr ? std::get_if<Int128>(&constant->value) : nullptr;
  const Int128 largest = digits != nullptr ? std::max(*digits, ~*digits) : power_of_ten(number->type.precision) - 1;
  int bytes = 1;
  while ((largest >> ((8 * bytes) - 1)) != 0) bytes *= 2;
  return bytes;
}

std::string storage_name(const ExprRef& value) {
  switch (value->type.kind) {
    case TypeKind::Number:
      return "SB" + std::to_string(storage_bytes(value));
    case TypeKind::Float:
      return "DOUBLE";
    case TypeKind::Boolean:
      return "SB1";
    case TypeKind::Date:
      return "SB4";
    case TypeKind::Time:
      return "SB8";
    default:
      return value->type.is_timestamp() ? "SB16" : "LOB";
  }
}

ExprRef to_double(const Invocation& call) { return cast(call, plain_number(call), kFloat); }

}  // namespace

FunctionFamily conversion_functions() {
  constexpr std::string_view kFormatted = "any value, [text format]";
  constexpr std::string_view kNumber = "any value, [any format], [any precision], [any scale]";
  constexpr std::string_view kTimestamp = "any value, [any format_or_scale]";
  constexpr std::string_view kBinary = "text s, [text encoding]";
  constexpr std::string_view kLenient = "As without TRY_, but gives NULL for text that does not convert.";
  return {
      {"SYSTEM$TYPEOF", "any value", "The expression's type and its storage class, as in `NUMBER(2,1)[SB1]`.",
       [](const Invocation& call) { return plan::text(to_string(call[0]->type) + '[' + storage_name(call[0]) + ']'); }},
      {"TO_ARRAY", "any value", "An array as it is; anything else in an array of one.", cast_to<kArray>},
      {"TO_BINARY", kBinary, "Text in HEX (the default), BASE64 or UTF-8 as BINARY.", to_binary},
      {"TO_BOOLEAN", "any value", "As a BOOLEAN.", cast_to<kBoolean>},
      {"TO_CHAR TO_VARCHAR", kFormatted, "As text, in a numeric, date or binary format.", to_char},
      {"TO_DATE DATE", kFormatted, "As a DATE.", to_time<Type::date()>},
      {"TO_DOUBLE", kFormatted, "As a FLOAT.", to_double},
      {"TO_NUMBER TO_DECIMAL TO_NUMERIC", kNumber,
       "As a NUMBER, by default NUMBER(38,0). The format may be left out before a precision.", to_number},
      {"TO_OBJECT", "variant value", "As an OBJECT.", cast_to<kObject>},
      {"TO_TIME TIME", kFormatted, "As a TIME.", to_time<Type::time()>},
      {"TO_TIMESTAMP", kTimestamp, "As a TIMESTAMP. A number counts seconds since 1970, or with scale 3 milliseconds.",
       to_timestamp},
      {"TO_TIMESTAMP_NTZ", kTimestamp, "As a TIMESTAMP_NTZ.", to_time<Type::timestamp_ntz()>},
      {"TO_TIMESTAMP_LTZ", kTimestamp, "As a TIMESTAMP_LTZ.", to_time<Type::timestamp_ltz()>},
      {"TO_TIMESTAMP_TZ", kTimestamp, "As a TIMESTAMP_TZ.", to_time<Type::timestamp_tz()>},
      {"TO_VARIANT", "any value", "As a VARIANT.", cast_to<kVariant>},
      {"TRY_TO_BINARY", kBinary, kLenient, to_binary},
      {"TRY_TO_BOOLEAN", "any value", kLenient, cast_to<kBoolean>},
      {"TRY_TO_DATE", kFormatted, kLenient, to_time<Type::date()>},
      {"TRY_TO_DOUBLE", kFormatted, kLenient, to_double},
      {"TRY_TO_NUMBER TRY_TO_DECIMAL TRY_TO_NUMERIC", kNumber, kLenient, to_number},
      {"TRY_TO_TIME", kFormatted, kLenient, to_time<Type::time()>},
      {"TRY_TO_TIMESTAMP", kFormatted, kLenient, to_timestamp},
      {"TRY_TO_TIMESTAMP_NTZ", kFormatted, kLenient, to_time<Type::timestamp_ntz()>},
      {"TRY_TO_TIMESTAMP_LTZ", kFormatted, kLenient, to_time<Type::timestamp_ltz()>},
      {"TRY_TO_TIMESTAMP_TZ", kFormatted, kLenient, to_time<Type::timestamp_tz()>},
  };
}

}  // namespace firn::bind
