#include "bind/coercion.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "bind/formats.h"
#include "bind/functions/lowering.h"
#include "bind/structured.h"
#include "sql/lexer.h"
#include "types/convert.h"
#include "types/decimal.h"
#include "types/json.h"
#include "types/number_writing.h"
#include "types/time_zone.h"

namespace firn::bind {
namespace {

using plan::ExprRef;
using plan::Exprs;
using plan::Function;

/// The most digits that a FLOAT is sure to keep.
constexpr int kFloatDigits = 15;

Error cannot_convert(const Type& from, const Type& to, const ScalarContext& context) {
  return compilation_error(
      errc::kCannotConvert,
      fmt::format("Can not convert parameter of type [{}] into expected type [{}]", to_string(from), to_string(to)),
      context.location);
}

ExprRef float_as_text(const ExprRef& value) {
  const auto* constant = value->as<plan::Literal>();
  if (constant == nullptr) return plan::call(Function::FloatText, {value}, Type::varchar());
  const auto* number = std::get_if<double>(&constant->value);
  return plan::literal(number != nullptr ? Value(rounded_float_text(*number)) : Value(), Type::varchar());
}

ExprRef make_cast(Function function, const ExprRef& value, const Type& type, const ScalarContext& context,
                  const std::function<std::string()>& error_prefix = {}) {
  if (value->type == type) return value;
  if (value->type.kind == TypeKind::Null) return plan::null_of(type);
  // Two types may each combine with a VARIANT, and not with each other.
  if (!is_convertible(value->type.kind, type.kind)) throw cannot_convert(value->type, type, context);
  if (type.structure) return bind_structured_cast(value, type, FieldMatch::ByName, context);
  if (value->type.kind == TypeKind::Float && type.kind == TypeKind::Varchar)
    return make_cast(function, float_as_text(value), type, context, error_prefix);
  if (ExprRef formatted = cast_by_format(value, type, function == Function::TryCast, context)) return formatted;
  const bool zoned = depends_on_time_zone(value->type.kind, type.kind);
  const std::string zone = zoned ? context.environment.time_zone() : std::string(kUtc);
  if (const auto* constant = value->as<plan::Literal>()) {
    if (std::optional<Value> converted = convert(constant->value, {value->type, type, zone})) {
      return plan::literal(std::move(*converted), type);
    }
  }
  Exprs args{value};
  if (zone != kUtc || error_prefix) args.push_back(plan::text(zone));
  if (error_prefix) args.push_back(plan::text(error_prefix()));
  return plan::call(function, std::move(args), type);
}

Type widest(const Type& a, const Type& b) {
  const int scale = std::max(a.scale, b.scale);
  if (a.kind == TypeKind::Number) return number_type(std::max(leading_digits(a), leading_digits(b)), scale);
  return {a.kind, 0, scale, std::max(a.length, b.length)};
}

std::optional<Type> combine(Type a, Type b) {
  if (a.kind > b.kind) std::swap(a, b);
  if (a.kind == TypeKind::Null) return b;
  if (a.structure || b.structure) return common_structured_type(a, b);
  if (a.kind == b.kind) return widest(a, b);
  if (a.kind == TypeKind::Boolean && b.is_numeric()) return a;
  if (a.is_numeric() && b.is_numeric()) return Type::floating();
  if ((a.kind == TypeKind::Date || a.is_timestamp()) && b.is_timestamp()) return widest(b, a);
  if (b.kind == TypeKind::Variant) {
    if (a.kind == TypeKind::Varchar) return Type::varchar();
    return converts_implicitly(a, b) ? b : a;
  }
  if (a.is_semi_structured()) return Type::variant();
  if (b.is_semi_structured()) return std::nullopt;
  if (a.kind == TypeKind::Varchar) return b;
  if (b.kind == TypeKind::Varchar) return a;
  return std::nullopt;
}

/// A literal takes the other side's scale, so that the engine need not rescale a column to compare them.
ExprRef at_scale_of(const ExprRef& value, const Type& other, const ScalarContext& context) {
  if (value->as<plan::Literal>() == nullptr || value->type.scale >= other.scale) return value;
  return implicit_cast(value, number_type(leading_digits(value->type), other.scale), context);
}

/// Timestamps in semi-structured values are compared by their instants, which matters only if both sides have any.
bool may_hold_instant(const ExprRef& value) {
  const auto* constant = value->as<plan::Literal>();
  return constant == nullptr ||
         (!is_null(constant->value) && json::has_instant(std::get<std::string>(constant->value)));
}

/// Returns the type in which a VARIANT is compared with `other`. No digit of a number in it may be rounded away.
Type compared_variant(const Type& other) {
  if (other.kind != TypeKind::Number) return other;
  return other.precision <= kFloatDigits ? Type::floating() : Type::number(kMaxPrecision, std::max(other.scale, 9));
}

}  // namespace

ExprRef number_literal(std::string_view text) {
  if (const std::optional<Decimal> exact = parse_decimal(text)) {
    return plan::literal(exact->digits,
                         Type::number(std::max(digit_count(exact->digits), exact->scale + 1), exact->scale));
  }
  const std::optional<double> approximate = parse_float(text);
  if (!approximate) throw conversion_error(std::string(text), {Type::varchar(), Type::floating()});
  return plan::literal(*approximate, Type::floating());
}

ExprRef string_literal(std::string text) {
  if (!utf8::is_valid(text)) throw compilation_error(errc::kInvalidValue, "A string is not valid UTF-8.");
  const Type type = Type::varchar(std::max(1, static_cast<int>(utf8::length(text))));
  return plan::literal(std::move(text), type);
}

ExprRef binary_literal(std::string_view hex, const ScalarContext& context) {
  std::optional<std::string> bytes = hex_decode(hex);
  if (!bytes)
    throw compilation_error(errc::kSyntax, fmt::format("Invalid binary literal X'{}'", hex), context.location);
  const Type type = Type::binary(std::max(1, static_cast<int>(bytes->size())));
  return plan::literal(std::move(*bytes), type);
}

ExprRef explicit_cast(const ExprRef& value, const Type& type, const ScalarContext& context) {
  if (!is_convertible(value->type.kind, type.kind)) {
    throw compilation_error(errc::kBadCast,
                            fmt::format("invalid type [{}] for a cast to {}", to_string(value->type), to_string(type)),
                            context.location);
  }
  return make_cast(Function::Cast, value, type, context);
}

ExprRef try_cast(const ExprRef& value, const Type& type, const ScalarContext& context) {
  const TypeKind from = value->type.kind;
  if (type.structure) throw sql::unsupported("TRY_CAST to a structured type", context.location);
  if (type.is_semi_structured() && (from == TypeKind::Null || from == type.kind))
    return explicit_cast(value, type, context);
  if ((from != TypeKind::Varchar && from != TypeKind::Null && value->type != type) || type.is_semi_structured()) {
    throw compilation_error(errc::kTryCastOfNonText,
                            fmt::format("Function TRY_CAST cannot be used with arguments of types {} and {}",
                                        to_string(value->type), to_string(type)),
                            context.location);
  }
  return make_cast(Function::TryCast, value, type, context);
}

bool converts_implicitly(const Type& from, const Type& to) {
  if (from.structure || to.structure) return from.kind == TypeKind::Null || common_structured_type(from, to);
  if (from.kind == to.kind || from.kind == TypeKind::Null || from.kind == TypeKind::Variant) return true;
  if (to.kind == TypeKind::Variant)
    return from.is_numeric() || from.kind == TypeKind::Boolean || from.is_semi_structured();
  if (to.kind == TypeKind::Array || from.kind == TypeKind::Binary) return false;
  if (from.kind == TypeKind::Boolean) return to.kind == TypeKind::Varchar;
  return !(from.is_numeric() && to.is_timestamp()) && is_convertible(from.kind, to.kind);
}

ExprRef implicit_cast(const ExprRef& value, const Type& type, const ScalarContext& context) {
  if (!converts_implicitly(value->type, type)) throw cannot_convert(value->type, type, context);
  return make_cast(Function::Cast, value, type, context);
}

ExprRef assignment_cast(const ExprRef& value, const Type& type, std::string_view table, std::string_view column,
                        const ScalarContext& context) {
  if (!converts_implicitly(value->type, type)) {
    throw compilation_error(
        errc::kColumnTypeMismatch,
        fmt::format("Expression type does not match column data type, expecting {} but got {} for column {}",
                    to_string(type), to_string(value->type), column));
  }
  return make_cast(Function::Cast, value, type, context, [&] {
    return fmt::format("DML operation to table {} failed on column {} with error: ", table, column);
  });
}

ExprRef to_boolean(const ExprRef& value, const ScalarContext& context) {
  return implicit_cast(value, Type::boolean(), context);
}

Type common_type(const Exprs& values, const ScalarContext& context) {
  const bool has_number = std::ranges::any_of(values, [](const ExprRef& value) { return value->type.is_numeric(); });
  Type common;
  for (const ExprRef& value : values) {
    const bool reads_number = has_number && value->type.kind == TypeKind::Varchar;
    const Type type = reads_number ? to_numeric(value, context)->type : value->type;
    const std::optional<Type> combined = combine(common, type);
    if (!combined) throw cannot_convert(type, common, context);
    common = *combined;
  }
  return common;
}

Exprs unify(const Exprs& values, const ScalarContext& context) {
  const Type type = common_type(values, context);
  Exprs unified;
  unified.reserve(values.size());
  for (const ExprRef& value : values) unified.push_back(make_cast(Function::Cast, value, type, context));
  return unified;
}

std::pair<ExprRef, ExprRef> comparable(const ExprRef& left, const ExprRef& right, const ScalarContext& context) {
  Type type = common_type({left, right}, context);
  if (type.kind == TypeKind::Variant) {
    const Type& other = left->type.kind == TypeKind::Variant ? right->type : left->type;
    if (other.is_numeric() || other.kind == TypeKind::Boolean) type = compared_variant(other);
  }
  if (type.kind == TypeKind::TimestampTz) type.kind = TypeKind::TimestampLtz;
  // A limit of one side must not cut, or refuse, a value of the other.
  if (type.kind == TypeKind::Binary) type = Type::binary();
  if (type.is_timestamp() || type.kind == TypeKind::Time) type.scale = 9;
  const auto coerce = [&](const ExprRef& value) {
    if (value->type.kind == type.kind && value->type.structure == type.structure) return value;
    if (type.kind == TypeKind::Number && value->type.kind == TypeKind::Varchar) return to_numeric(value, context);
    return make_cast(Function::Cast, value, type, context);
  };
  const ExprRef a = coerce(left);
  const ExprRef b = coerce(right);
  if (type.is_semi_structured() && may_hold_instant(a) && may_hold_instant(b))
    return {plan::call(Function::ByInstants, {a}, a->type), plan::call(Function::ByInstants, {b}, b->type)};
  if (type.kind != TypeKind::Number) return {a, b};
  return {at_scale_of(a, b->type, context), at_scale_of(b, a->type, context)};
}

}  // namespace firn::bind
