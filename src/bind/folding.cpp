#include "bind/folding.h"

#include "base/strings.h"
#include "plan/build.h"
#include "types/decimal.h"

namespace firn::bind {
namespace {

using plan::Function;

std::optional<Int128> sum(Decimal left, Decimal right, int scale) {
  const auto a = rescale(left, scale);
  const auto b = rescale(right, scale);
  Int128 total = 0;
  if (!a || !b || __builtin_add_overflow(*a, *b, &total)) return std::nullopt;
  return total;
}

std::optional<Int128> apply(Function function, const std::vector<Decimal>& args, int scale) {
  const Decimal last = args.back();
  switch (function) {
    case Function::Cast:
      return rescale(last, scale);
    case Function::Negate:
      return -last.digits;
    case Function::Add:
      return sum(args.front(), last, scale);
    case Function::Subtract:
      return sum(args.front(), {-last.digits, last.scale}, scale);
    case Function::Multiply:
      return multiply(args.front(), last, scale);
    case Function::Divide:
      return last.digits == 0 ? std::nullopt : divide(args.front(), last, scale);
    default:
      return std::nullopt;
  }
}

std::optional<Int128> fold_number(const plan::ExprRef& expr) {
  if (expr->type.kind != TypeKind::Number) return std::nullopt;
  if (const auto* literal = expr->as<plan::Literal>()) {
    return is_null(literal->value) ? std::nullopt : std::optional(std::get<Int128>(literal->value));
  }
  const auto* call = expr->as<plan::Call>();
  if (call == nullptr || call->args.empty()) return std::nullopt;
  std::vector<Decimal> args;
  for (const plan::ExprRef& arg : call->args) {
    const auto digits = fold_number(arg);
    if (!digits) return std::nullopt;
    args.push_back({*digits, arg->type.scale});
  }
  const auto digits = apply(call->function, args, expr->type.scale);
  return digits && fits_precision(*digits, expr->type.precision) ? digits : std::nullopt;
}

std::optional<std::string> fold_text(const plan::ExprRef& expr) {
  if (expr->type.kind != TypeKind::Varchar) return std::nullopt;
  if (const auto* literal = expr->as<plan::Literal>()) {
    return is_null(literal->value) ? std::nullopt : std::optional(std::get<std::string>(literal->value));
  }
  if (const plan::Call* character = expr->call_of(Function::Character)) {
    constexpr Int128 kFirstSurrogate = 0xD800;
    const auto code = fold_number(character->args.front());
    if (!code || *code < 0 || *code >= kFirstSurrogate) return std::nullopt;
    std::string text;
    utf8::append(text, static_cast<char32_t>(*code));
    return text;
  }
  const plan::Call* concat = expr->call_of(Function::Concat);
  if (concat == nullptr) return std::nullopt;
  std::string text;
  for (const plan::ExprRef& arg : concat->args) {
    const auto piece = fold_text(arg);
    if (!piece) return std::nullopt;
    text += *piece;
  }
  return text;
}

}  // namespace

plan::ExprRef folded(const plan::ExprRef& expr) {
  if (expr->as<plan::Call>() == nullptr) return expr;
  if (const auto digits = fold_number(expr)) return plan::literal(*digits, expr->type);
  if (auto text = fold_text(expr)) return plan::literal(*std::move(text), expr->type);
  const plan::Call* cast = expr->type.kind == TypeKind::Float ? expr->call_of(Function::Cast) : nullptr;
  const auto digits = cast != nullptr ? fold_number(cast->args.front()) : std::nullopt;
  return digits ? plan::literal(to_float({*digits, cast->args.front()->type.scale}), expr->type) : expr;
}

}  // namespace firn::bind
