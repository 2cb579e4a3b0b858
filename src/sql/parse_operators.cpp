// Parses operators, from the loosest binding to the tightest.

#include <array>

#include "base/overloaded.h"
#include "sql/grammar.h"

namespace firn::sql::grammar {
namespace {

struct Spelling {
  std::string_view symbol;
  Operator op;
};
constexpr std::array<Spelling, 7> kComparisons{{{"=", Operator::Equal},
                                                {"<>", Operator::NotEqual},
                                                {"!=", Operator::NotEqual},
                                                {"<", Operator::Less},
                                                {"<=", Operator::LessEqual},
                                                {">", Operator::Greater},
                                                {">=", Operator::GreaterEqual}}};
constexpr std::array<Spelling, 2> kAdditions{{{"+", Operator::Add}, {"-", Operator::Subtract}}};
constexpr std::array<Spelling, 3> kMultiplications{
    {{"*", Operator::Multiply}, {"/", Operator::Divide}, {"%", Operator::Modulo}}};

template <std::size_t N>
std::optional<Operator> accept_operator(Cursor& in, const std::array<Spelling, N>& spellings) {
  for (const Spelling& spelling : spellings) {
    if (in.accept(spelling.symbol)) return spelling.op;
  }
  return std::nullopt;
}

int tallest(const Exprs& exprs) {
  int height = 0;
  for (const ExprPtr& expr : exprs) height = std::max(height, expr->height);
  return height;
}

ExprPtr operation(const Cursor& in, const Token& first, Operator op, Exprs operands) {
  return make_expr(in, first, Operation{op, std::move(operands)});
}

ExprPtr negated_if(bool negated, const Cursor& in, const Token& first, ExprPtr expr) {
  return negated ? operation(in, first, Operator::Not, {std::move(expr)}) : expr;
}

/// Reads operands with `separator` between them, as one node however many they are.
ExprPtr flat_chain(Cursor& in, std::string_view separator, Operator op, ExprPtr (*parse)(Cursor&)) {
  const Token& first = in.peek();
  ExprPtr head = parse(in);
  if (!in.at(separator)) return head;
  Exprs operands{std::move(head)};
  while (in.accept(separator)) operands.push_back(parse(in));
  return operation(in, first, op, std::move(operands));
}

ExprPtr signed_operand(Cursor& in) {
  if (!in.at("-") && !in.at("+")) return operand(in);
  const Cursor::Nesting nesting(in);
  const Token& sign = in.next();
  ExprPtr value = signed_operand(in);
  const Literal* number = value->literal(Literal::Kind::Number);
  if (sign.value == "-" && number != nullptr && !number->value.starts_with('-')) {
    return make_expr(in, sign, Literal{Literal::Kind::Number, "-" + number->value});
  }
  return operation(in, sign, sign.value == "-" ? Operator::Negate : Operator::Identity, {std::move(value)});
}

ExprPtr product(Cursor& in) {
  const Token& first = in.peek();
  ExprPtr left = signed_operand(in);
  while (const auto op = accept_operator(in, kMultiplications)) {
    left = operation(in, first, *op, {left, signed_operand(in)});
  }
  return left;
}

ExprPtr sum(Cursor& in) {
  const Token& first = in.peek();
  ExprPtr left = product(in);
  while (const auto op = accept_operator(in, kAdditions)) left = operation(in, first, *op, {left, product(in)});
  return left;
}

ExprPtr quantified(Cursor& in, const Token& first, const ExprPtr& left, Subquery::Kind kind, Operator comparison) {
  in.expect("(");
  QueryPtr rows = query(in);
  in.expect(")");
  return make_expr(in, first, Subquery{kind, std::move(rows), members_of(left), comparison});
}

ExprPtr comparison(Cursor& in, const Token& first, const ExprPtr& left, Operator op) {
  if (in.accept("ALL")) return quantified(in, first, left, Subquery::Kind::All, op);
  if (in.accept_any("ANY SOME")) return quantified(in, first, left, Subquery::Kind::Any, op);
  return operation(in, first, op, {left, arithmetic(in)});
}

ExprPtr is_test(Cursor& in, const Token& first, const ExprPtr& left) {
  const bool negated = in.accept("NOT");
  if (in.accept("DISTINCT FROM")) {
    return negated_if(!negated, in, first, operation(in, first, Operator::Same, {left, arithmetic(in)}));
  }
  if (in.at_any("TRUE FALSE")) {
    in.refuse_if_strict("Snowflake has no IS TRUE or IS FALSE. Use IS NOT DISTINCT FROM.");
    return negated_if(negated, in, first, operation(in, first, Operator::Same, {left, operand(in)}));
  }
  in.expect("NULL");
  return negated_if(negated, in, first, operation(in, first, Operator::IsNull, {left}));
}

ExprPtr in_list(Cursor& in, const Token& first, const ExprPtr& left) {
  if (in.at("(") && in.at_query(1)) return quantified(in, first, left, Subquery::Kind::Any, Operator::Equal);
  Exprs operands = in.parenthesized_list(expression);
  operands.insert(operands.begin(), left);
  return operation(in, first, Operator::In, std::move(operands));
}

ExprPtr like(Cursor& in, const Token& first, const ExprPtr& left) {
  const std::string function = in.next().value;
  const bool all = in.accept("ALL");
  const Exprs patterns = all || in.accept("ANY") ? in.parenthesized_list(expression) : Exprs{arithmetic(in)};
  const ExprPtr escape = in.accept("ESCAPE") ? operand(in) : nullptr;
  Exprs tests;
  for (const ExprPtr& pattern : patterns) {
    tests.push_back(make_call(in, first, function, escape ? Exprs{left, pattern, escape} : Exprs{left, pattern}));
  }
  return tests.size() == 1 ? tests.front() : operation(in, first, all ? Operator::And : Operator::Or, std::move(tests));
}

/// Reads one of the tests that NOT can precede: IN, RLIKE, BETWEEN or LIKE.
ExprPtr negatable_test(Cursor& in, const Token& first, const ExprPtr& left) {
  if (in.accept("IN")) return in_list(in, first, left);
  if (in.accept_any("RLIKE REGEXP")) return make_call(in, first, "RLIKE", {left, arithmetic(in)});
  if (!in.accept("BETWEEN")) return like(in, first, left);
  ExprPtr low = arithmetic(in);
  in.expect("AND");
  return operation(in, first, Operator::Between, {left, std::move(low), arithmetic(in)});
}

ExprPtr predicate(Cursor& in) {
  const Token& first = in.peek();
  ExprPtr left = arithmetic(in);
  while (!in.at(",") && !in.at(")")) {
    const bool negated = in.at("NOT");
    if (const auto op = accept_operator(in, kComparisons)) {
      left = comparison(in, first, left, *op);
    } else if (in.accept("IS")) {
      left = is_test(in, first, left);
    } else if (in.at_any("IN BETWEEN LIKE ILIKE RLIKE REGEXP", negated ? 1 : 0)) {
      in.accept("NOT");
      left = negated_if(negated, in, first, negatable_test(in, first, left));
    } else {
      break;
    }
  }
  return left;
}

ExprPtr negation(Cursor& in) {
  if (!in.at("NOT")) return predicate(in);
  const Cursor::Nesting nesting(in);
  const Token& first = in.next();
  return operation(in, first, Operator::Not, {negation(in)});
}

ExprPtr conjunction(Cursor& in) { return flat_chain(in, "AND", Operator::And, negation); }

}  // namespace

ExprPtr expression(Cursor& in) {
  const Cursor::Nesting nesting(in);
  return flat_chain(in, "OR", Operator::Or, conjunction);
}

ExprPtr arithmetic(Cursor& in) { return flat_chain(in, "||", Operator::Concat, sum); }

ExprPtr make_expr(const Cursor& in, const Token& first, Expr::Node node) {
  const int below = std::visit(
      Overloaded{[](const Operation& operation) { return tallest(operation.operands); },
                 [](const Call& call) { return tallest(call.args); },
                 [](const Cast& cast) { return cast.value->height; },
                 [](const Subquery& subquery) { return tallest(subquery.operands); },
                 [](const Lambda& lambda) { return lambda.body->height; }, [](const auto& /*leaf*/) { return 0; }},
      node);
  in.check_height(below + 1);
  return std::make_shared<const Expr>(Expr{std::move(node), first.location, in.text_from(first), below + 1});
}

ExprPtr make_call(const Cursor& in, const Token& first, std::string function, Exprs args) {
  return make_expr(in, first, Call{.name = {{std::move(function)}, first.location}, .args = std::move(args)});
}

}  // namespace firn::sql::grammar
