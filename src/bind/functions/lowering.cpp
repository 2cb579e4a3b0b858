#include "bind/functions/lowering.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/join.h"
#include "base/strings.h"
#include "bind/coercion.h"
#include "plan/traverse.h"
#include "plan/variables.h"
#include "types/decimal.h"

namespace firn::bind {

using plan::ExprRef;
using plan::Function;

Type number_type(int leading, int scale) { return Type::number(std::clamp(leading + scale, 1, kMaxPrecision), scale); }

int quotient_scale(int dividend_scale) { return std::max(dividend_scale, std::min(dividend_scale + 6, 12)); }

std::optional<std::int64_t> constant_integer(const ExprRef& expr) {
  const auto* constant = expr->as<plan::Literal>();
  if (constant == nullptr || expr->type.kind != TypeKind::Number || expr->type.scale != 0) return std::nullopt;
  const auto* digits = std::get_if<Int128>(&constant->value);
  if (digits == nullptr || !fits_precision(*digits, 18)) return std::nullopt;
  return static_cast<std::int64_t>(*digits);
}

const std::string* constant_text(const ExprRef& expr) {
  const auto* constant = expr->as<plan::Literal>();
  return constant != nullptr && expr->type.kind == TypeKind::Varchar ? std::get_if<std::string>(&constant->value)
                                                                     : nullptr;
}

ExprRef to_numeric(const ExprRef& value, const ScalarContext& context) {
  if (value->type.is_numeric()) return value;
  if (const std::string* text = constant_text(value); text != nullptr && is_number_text(trimmed(*text))) {
    return number_literal(trimmed(*text));
  }
  if (value->type.kind == TypeKind::Null) return plan::null_of(Type::number(1));
  return implicit_cast(value, value->type.kind == TypeKind::Variant ? Type::floating() : Type::number(18, 5), context);
}

ExprRef to_integer(const ExprRef& value, const ScalarContext& context) {
  if (value->type.kind != TypeKind::Number) return implicit_cast(value, Type::number(), context);
  return value->type.scale == 0 ? value
                                : implicit_cast(value, number_type(leading_digits(value->type) + 1, 0), context);
}

ExprRef to_text(const ExprRef& value, const ScalarContext& context) {
  return value->type.kind == TypeKind::Varchar ? value : implicit_cast(value, Type::varchar(), context);
}

ExprRef to_temporal(const ExprRef& value, const ScalarContext& context) {
  const Type& type = value->type;
  if (type.is_timestamp() || type.kind == TypeKind::Date || type.kind == TypeKind::Time) return value;
  return implicit_cast(value, Type::timestamp_ntz(), context);
}

ExprRef wall_clock(const ExprRef& value, const ScalarContext& context) {
  return value->type.is_timestamp() ? implicit_cast(value, Type::timestamp_ntz(value->type.scale), context) : value;
}

ExprRef with_value(const ExprRef& value, const std::function<ExprRef(const ExprRef&)>& body) {
  if (!plan::is_volatile(value)) return body(value);
  const plan::Column variable = plan::Column::fresh(value->type);
  const ExprRef result = body(plan::ref(variable));
  if (plan::has_subquery(result)) return body(value);  // A subquery cannot see what Let binds.
  return plan::binding(Function::Let, {value}, {variable}, result, result->type);
}

ExprRef only_if(const ExprRef& condition, const ExprRef& value) {
  return plan::if_else(condition, value, plan::null_of(value->type));
}

Error argument_types_error(std::string_view name, const plan::Exprs& args, const ScalarContext& context) {
  const std::string types = join_text(args, ", ", [](const ExprRef& arg) { return to_string(arg->type); });
  return compilation_error(errc::kWrongArgumentTypes,
                           fmt::format("Invalid argument types for function '{}': ({})", name, types),
                           context.location);
}

}  // namespace firn::bind
