#include "bind/functions/operators.h"

#include <algorithm>
#include <array>

#include "bind/coercion.h"
#include "bind/functions/lowering.h"
#include "bind/structured.h"

namespace firn::bind {
namespace {

using plan::ExprRef;
using plan::Exprs;
using plan::Function;

struct Operator {
  std::string_view symbol;
  Function function;
};
// These are in the order of Arithmetic's enumerators.
constexpr auto kOperators = std::to_array<Operator>({{"+", Function::Add},
                                                     {"-", Function::Subtract},
                                                     {"*", Function::Multiply},
                                                     {"/", Function::Divide},
                                                     {"%", Function::Modulo}});

bool can_be_number(const ExprRef& value) {
  const TypeKind kind = value->type.kind;
  return value->type.is_numeric() || kind == TypeKind::Null || kind == TypeKind::Varchar || kind == TypeKind::Variant;
}

Type result_type(Arithmetic op, const Type& a, const Type& b) {
  const int leading = std::max(leading_digits(a), leading_digits(b));
  const int scale = std::max(a.scale, b.scale);
  switch (op) {
    case Arithmetic::Add:
    case Arithmetic::Subtract:
      return number_type(leading + 1, scale);
    case Arithmetic::Multiply:
      return number_type(leading_digits(a) + leading_digits(b), std::min(a.scale + b.scale, std::max(scale, 12)));
    case Arithmetic::Divide:
      return number_type(leading_digits(a) + b.scale, quotient_scale(a.scale));
    case Arithmetic::Modulo:
      break;
  }
  return number_type(leading, scale);
}

/// Binds arithmetic on a date and a number of days, or on two dates. Returns null for other operands.
ExprRef date_arithmetic(Arithmetic op, const ExprRef& left, const ExprRef& right, const ScalarContext& context) {
  const bool left_date = left->type.kind == TypeKind::Date;
  const bool right_date = right->type.kind == TypeKind::Date;
  if (op == Arithmetic::Add && right_date && !left_date) return date_arithmetic(op, right, left, context);
  if (op == Arithmetic::Subtract && right_date &&
      (left_date || left->type.kind == TypeKind::Varchar || left->type.kind == TypeKind::Null)) {
    return plan::call(Function::CountTime, {code_of(DatePart::Day), right, implicit_cast(left, Type::date(), context)},
                      Type::number(9));
  }
  if (!left_date || !can_be_number(right) || (op != Arithmetic::Add && op != Arithmetic::Subtract)) return nullptr;
  const ExprRef days = to_integer(right, context);
  return add_time(DatePart::Day, op == Arithmetic::Add ? days : bind_negate(days, context), left, context);
}

ExprRef match_pattern(PatternKind kind, const ExprRef& text, const ExprRef& pattern, const ExprRef& escape) {
  if (kind == PatternKind::RLike)
    return plan::call(Function::RegexpMatch, {text, pattern, plan::text("c")}, Type::boolean());
  if (!escape) return plan::compare(kind == PatternKind::Like ? Function::Like : Function::ILike, text, pattern);
  return plan::call(kind == PatternKind::Like ? Function::LikeEscaped : Function::ILikeEscaped, {text, pattern, escape},
                    Type::boolean());
}

ExprRef searched_case(const Exprs& conditions, const Exprs& results) {
  Exprs args;
  for (std::size_t i = 0; i < conditions.size(); ++i) args.insert(args.end(), {conditions[i], results[i]});
  args.push_back(results.back());
  return plan::call(Function::Case, std::move(args), results.back()->type);
}

ExprRef container(std::string_view function, const ExprRef& value, const ExprRef& key, const ScalarContext& context) {
  if (value->type.kind == TypeKind::Null) return plan::null_of(Type::variant());
  if (!value->type.is_semi_structured()) throw argument_types_error(function, {value, key}, context);
  return value;
}

}  // namespace

ExprRef bind_arithmetic(Arithmetic op, const ExprRef& left, const ExprRef& right, const ScalarContext& context) {
  const Operator& which = kOperators.at(static_cast<std::size_t>(op));
  if (!can_be_number(left) || !can_be_number(right)) {
    if (ExprRef date = date_arithmetic(op, left, right, context)) return date;
    throw argument_types_error(which.symbol, {left, right}, context);
  }
  if (left->type.kind == TypeKind::Float || right->type.kind == TypeKind::Float) {
    return plan::call(which.function,
                      {implicit_cast(left, Type::floating(), context), implicit_cast(right, Type::floating(), context)},
                      Type::floating());
  }
  ExprRef a = to_numeric(left, context);
  ExprRef b = to_numeric(right, context);
  if (a->type.kind == TypeKind::Float || b->type.kind == TypeKind::Float) return bind_arithmetic(op, a, b, context);
  const Type type = result_type(op, a->type, b->type);
  if (op == Arithmetic::Add || op == Arithmetic::Subtract) std::tie(a, b) = comparable(a, b, context);
  return plan::call(which.function, {a, b}, type);
}

ExprRef bind_negate(const ExprRef& value, const ScalarContext& context) {
  if (!can_be_number(value)) throw argument_types_error("NEGATE", {value}, context);
  const ExprRef number = to_numeric(value, context);
  if (const auto* constant = number->as<plan::Literal>()) {
    if (const auto* digits = std::get_if<Int128>(&constant->value)) return plan::literal(-*digits, number->type);
    if (const auto* real = std::get_if<double>(&constant->value)) return plan::literal(-*real, number->type);
  }
  return plan::call(Function::Negate, {number}, number->type);
}

ExprRef bind_unary_plus(const ExprRef& value, const ScalarContext& context) {
  if (!can_be_number(value)) throw argument_types_error("UNARY PLUS", {value}, context);
  return to_numeric(value, context);
}

ExprRef bind_concat(const Exprs& parts, const ScalarContext& context) {
  const auto is_binary = [](const ExprRef& part) { return part->type.kind == TypeKind::Binary; };
  const auto is_null_literal = [](const ExprRef& part) {
    const auto* constant = part->as<plan::Literal>();
    return constant != nullptr && is_null(constant->value);
  };
  const bool binary = std::ranges::any_of(parts, is_binary) && std::ranges::all_of(parts, [&](const ExprRef& part) {
                        return is_binary(part) || is_null_literal(part);
                      });
  if (binary && !std::ranges::all_of(parts, is_binary)) return plan::null_of(Type::binary());
  const int most = binary ? kDefaultBinaryLength : kDefaultVarcharLength;
  Exprs args;
  int length = 0;
  for (const ExprRef& part : parts) {
    const ExprRef text = binary ? part : to_text(part, context);
    length = std::min(length + text->type.length, most);
    const plan::Call* nested = text->call_of(Function::Concat);
    if (nested == nullptr) args.push_back(text);
    if (nested != nullptr) args.insert(args.end(), nested->args.begin(), nested->args.end());
  }
  if (args.size() == 1) return args.front();
  return plan::call(Function::Concat, std::move(args), binary ? Type::binary(length) : Type::varchar(length));
}

ExprRef bind_comparison(Function comparison, const ExprRef& left, const ExprRef& right, const ScalarContext& context) {
  auto [a, b] = comparable(left, right, context);
  return plan::compare(comparison, std::move(a), std::move(b));
}

ExprRef bind_between(const ExprRef& value, const ExprRef& low, const ExprRef& high, const ScalarContext& context) {
  return with_value(value, [&](const ExprRef& tested) {
    return plan::all_of({bind_comparison(Function::GreaterEqual, tested, low, context),
                         bind_comparison(Function::LessEqual, tested, high, context)});
  });
}

ExprRef bind_in_list(const ExprRef& value, const Exprs& list, const ScalarContext& context) {
  // Items may convert the value in different ways. Each way gets a list of its own.
  std::vector<Exprs> lists;
  for (const ExprRef& item : list) {
    auto [tested, candidate] = comparable(value, item, context);
    const auto tests_alike = [&, value = tested](const Exprs& args) {
      return args.front()->type == value->type && (args.front()->call_of(Function::ByInstants) == nullptr) ==
                                                      (value->call_of(Function::ByInstants) == nullptr);
    };
    auto found = std::ranges::find_if(lists, tests_alike);
    if (found == lists.end()) found = lists.insert(found, {tested});
    found->push_back(std::move(candidate));
  }
  Exprs tests;
  for (Exprs& args : lists) {
    const Function function = args.size() == 2 ? Function::Equal : Function::In;
    tests.push_back(plan::call(function, std::move(args), Type::boolean()));
  }
  return plan::any_of(tests);
}

ExprRef bind_like(PatternKind kind, const ExprRef& value, const Exprs& patterns, bool all, const ExprRef& escape,
                  const ScalarContext& context) {
  const ExprRef text = to_text(value, context);
  Exprs tests;
  for (const ExprRef& pattern : patterns) {
    tests.push_back(match_pattern(kind, text, to_text(pattern, context), escape ? to_text(escape, context) : nullptr));
  }
  return all ? plan::all_of(tests) : plan::any_of(tests);
}

ExprRef bind_case(const ExprRef& operand, const CaseBranches& branches, const ExprRef& otherwise,
                  const ScalarContext& context) {
  Exprs results;
  for (const auto& [when, then] : branches) results.push_back(then);
  results.push_back(otherwise ? otherwise : plan::null_of({}));
  results = unify(results, context);
  const auto choose = [&](const ExprRef& tested) {
    Exprs conditions;
    for (const auto& [when, then] : branches) {
      conditions.push_back(tested ? bind_comparison(Function::Equal, tested, when, context)
                                  : to_boolean(when, context));
    }
    return searched_case(conditions, results);
  };
  return operand ? with_value(operand, choose) : choose(nullptr);
}

ExprRef bind_subscript(const ExprRef& value, const ExprRef& key, const ScalarContext& context) {
  if (value->type.structure) return bind_structured_subscript(value, key, context);
  const ExprRef from = container("GET", value, key, context);
  if (key->type.is_numeric() || (key->type.kind == TypeKind::Variant && from->type.kind == TypeKind::Array)) {
    return plan::call(Function::Element, {from, to_integer(key, context)}, Type::variant());
  }
  return plan::call(Function::Member, {from, to_text(key, context)}, Type::variant());
}

ExprRef bind_path(const ExprRef& value, const ExprRef& path, const ScalarContext& context) {
  if (value->type.structure) return bind_structured_path(value, path, context);
  return plan::call(Function::Path, {container("GET_PATH", value, path, context), to_text(path, context)},
                    Type::variant());
}

}  // namespace firn::bind
