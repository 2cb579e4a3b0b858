// Binds scalar expressions and subqueries.

#include <fmt/core.h>

#include "base/error.h"
#include "base/strings.h"
#include "bind/binder.h"
#include "bind/coercion.h"
#include "bind/functions/operators.h"
#include "bind/functions/registry.h"
#include "bind/structured.h"
#include "plan/sharing.h"
#include "plan/traverse.h"
#include "sql/lexer.h"

namespace firn::bind {
namespace {

using plan::ExprRef;
using plan::Function;
using sql::Operator;

constexpr std::size_t kLongestOrigin = 300;

Function comparison_of(Operator op) {
  switch (op) {
    case Operator::NotEqual:
      return Function::NotEqual;
    case Operator::Less:
      return Function::Less;
    case Operator::LessEqual:
      return Function::LessEqual;
    case Operator::Greater:
      return Function::Greater;
    case Operator::GreaterEqual:
      return Function::GreaterEqual;
    case Operator::Same:
      return Function::Same;
    default:
      return Function::Equal;
  }
}

/// Returns the comparison that is true where this one is false.
Function opposite_of(Function comparison) {
  switch (comparison) {
    case Function::Equal:
      return Function::NotEqual;
    case Function::Less:
      return Function::GreaterEqual;
    case Function::LessEqual:
      return Function::Greater;
    case Function::Greater:
      return Function::LessEqual;
    case Function::GreaterEqual:
      return Function::Less;
    default:
      return Function::Equal;
  }
}

std::string shortened(std::string_view text) {
  const std::string_view start = utf8::prefix(text, kLongestOrigin);
  return std::string(start) + (start.size() < text.size() ? "..." : "");
}

/// The parser writes LIKE ANY and LIKE ALL as a call for each pattern. The calls share their other arguments.
bool are_pattern_tests(const sql::Exprs& exprs) {
  const auto subject = [](const sql::ExprPtr& expr) {
    const auto* call = expr->as<sql::Call>();
    return call != nullptr && !call->args.empty() ? call->args.front().get() : nullptr;
  };
  const sql::Expr* first = subject(exprs.front());
  return exprs.size() > 1 && first != nullptr &&
         std::ranges::all_of(exprs, [&](const sql::ExprPtr& expr) { return subject(expr) == first; });
}

/// Binds one node; its operands go through `bind_expression` again.
class NodeBinder {
 public:
  NodeBinder(Binder& binder, const sql::Expr& expr, const Scope& scope)
      : binder_(binder), expr_(expr), scope_(scope), context_(binder.at(expr.location)) {}

  ExprRef operator()(const sql::Literal& literal) const {
    using Kind = sql::Literal::Kind;
    switch (literal.kind) {
      case Kind::Null:
        return plan::null_of({});
      case Kind::Boolean:
        return plan::boolean(literal.value == "TRUE");
      case Kind::Number:
        return number_literal(literal.value);
      case Kind::String:
        return string_literal(literal.value);
      case Kind::Binary:
        return binary_literal(literal.value, context_);
      case Kind::Interval:
        break;
    }
    throw misplaced("An INTERVAL can only be added to, or subtracted from, a date or time.");
  }
  ExprRef operator()(const sql::ColumnName& column) const {
    const sql::Name& name = column.name;
    const auto& parameters = binder_.place().parameters;
    if (const auto found = parameters.find(name.last()); name.parts.size() == 1 && found != parameters.end())
      return found->second;
    if (name.parts.size() > 1 && name.last() == "NEXTVAL" && !is_in_scope(name, scope_))
      return bind_next_value(binder_, container_of(name));
    if (ExprRef item = unbound_alias(name)) return item;
    if (ExprRef variable = binder_.place().is_in_body() ? nullptr : binder_.environment().script_variable(name);
        variable && !is_in_scope(name, scope_))
      return variable;
    return binder_.use(resolve(name, scope_), expr_.location);
  }
  ExprRef operator()(const sql::ColumnPosition& position) const {
    return binder_.use(resolve(position, expr_.location, scope_), expr_.location);
  }
  ExprRef operator()(const sql::Variable& variable) const {
    return binder_.environment().variable({variable.name, expr_.location});
  }
  ExprRef operator()(const sql::Default& /*keyword*/) const {
    throw misplaced("DEFAULT can only be the value that INSERT, UPDATE or MERGE gives a column.");
  }
  ExprRef operator()(const sql::Star& /*star*/) const { throw misplaced("* cannot stand here."); }
  ExprRef operator()(const sql::Lambda& /*lambda*/) const {
    throw misplaced("A lambda can only be the last argument of FILTER, TRANSFORM or REDUCE.");
  }
  ExprRef operator()(const sql::Call& call) const { return bind_call(binder_, expr_, call, scope_); }
  ExprRef operator()(const sql::Cast& cast) const {
    if (cast.fields != FieldMatch::ByName && !cast.is_try)
      return bind_structured_cast(bind(cast.value), cast.type, cast.fields, context_);
    return (cast.is_try ? try_cast : explicit_cast)(bind(cast.value), cast.type, context_);
  }

  ExprRef operator()(const sql::Operation& operation) const {
    const sql::Exprs& args = operation.operands;
    switch (operation.op) {
      case Operator::And:
        return plan::all_of(conditions(args));
      case Operator::Or:
        return plan::any_of(conditions(args));
      case Operator::Not:
        return plan::negation(conditions(args).front());
      case Operator::Concat:
        return bind_concat(bind_all(args), context_);
      case Operator::Negate:
        return bind_negate(bind(args[0]), context_);
      case Operator::Identity:
        return bind_unary_plus(bind(args[0]), context_);
      case Operator::Add:
        return arithmetic(Arithmetic::Add, args);
      case Operator::Subtract:
        return arithmetic(Arithmetic::Subtract, args);
      case Operator::Multiply:
        return arithmetic(Arithmetic::Multiply, args);
      case Operator::Divide:
        return arithmetic(Arithmetic::Divide, args);
      case Operator::Modulo:
        return arithmetic(Arithmetic::Modulo, args);
      case Operator::IsNull:
        return plan::is_null(bind(args[0]));
      case Operator::Between:
        return between(bind_all(args));
      case Operator::In:
        return in_list(args);
      case Operator::Case:
        return case_of(bind_all(args), 0);
      case Operator::SimpleCase:
        return case_of(bind_all(args), 1);
      case Operator::Tuple:
        throw misplaced("A list in parentheses can only be compared with another.");
      default:
        break;
    }
    const plan::Exprs left = row(args[0]);
    return compare_rows(comparison_of(operation.op), left, row(args[1]));
  }

  ExprRef operator()(const sql::Subquery& subquery) const {
    using Kind = sql::Subquery::Kind;
    const Source rows = bind_query(binder_, *subquery.query, &scope_);
    if (subquery.kind == Kind::Exists) {
      binder_.note(Construct::Kind::Subquery, "EXISTS", expr_.location);
      return plan::subquery({plan::Subquery::Kind::Exists, rows.plan}, Type::boolean());
    }
    if (subquery.kind != Kind::Scalar) return quantified(subquery, rows);
    check_width(1, rows.columns.size());
    binder_.note(Construct::Kind::Subquery, "scalar subquery", expr_.location);
    return plan::subquery({plan::Subquery::Kind::Scalar, rows.plan}, rows.columns.front().column.type);
  }

 private:
  [[nodiscard]] ExprRef bind(const sql::ExprPtr& expr) const { return bind_expression(binder_, *expr, scope_); }
  [[nodiscard]] plan::Exprs bind_all(const sql::Exprs& exprs) const { return bind_expressions(binder_, exprs, scope_); }
  [[nodiscard]] Error misplaced(std::string_view message) const {
    return compilation_error(errc::kMisplaced, message, expr_.location);
  }

  /// Returns the select item that a name in FROM means, if no column has that name. It sees only the items before it.
  [[nodiscard]] ExprRef unbound_alias(const sql::Name& name) const {
    const auto has_name = [&](const sql::SelectItem& item) { return item.alias == name.last(); };
    for (const Scope* level = &scope_; level != nullptr && name.parts.size() == 1; level = level->outer) {
      const auto item = std::ranges::find_if(level->unbound_items, has_name);
      if (item == level->unbound_items.end()) continue;
      if (is_in_scope(name, scope_)) return nullptr;
      if (std::ranges::count_if(level->unbound_items, has_name) > 1) throw ambiguous_column(name);
      Scope inner = *level;
      inner.unbound_items = {level->unbound_items.begin(), item};
      return bind_expression(binder_, *item->expr, inner);
    }
    return nullptr;
  }

  [[nodiscard]] plan::Exprs conditions(const sql::Exprs& exprs) const {
    if (are_pattern_tests(exprs)) return pattern_tests(exprs);
    plan::Exprs bound;
    for (const sql::ExprPtr& expr : exprs) bound.push_back(to_boolean(bind(expr), binder_.at(expr->location)));
    return bound;
  }

  [[nodiscard]] plan::Exprs pattern_tests(const sql::Exprs& exprs) const {
    const sql::Call& first = *exprs.front()->as<sql::Call>();
    plan::Exprs args = bind_all(first.args);
    plan::Exprs tests;
    for (const sql::ExprPtr& expr : exprs) {
      if (!tests.empty()) args[1] = bind(expr->as<sql::Call>()->args[1]);
      tests.push_back(bind_scalar_call(*find_function(first.name.last()), args, context_));
    }
    return tests;
  }

  [[nodiscard]] ExprRef arithmetic(Arithmetic op, const sql::Exprs& args) const {
    const auto* before = args[0]->literal(sql::Literal::Kind::Interval);
    const auto* after = args[1]->literal(sql::Literal::Kind::Interval);
    if (after != nullptr && (op == Arithmetic::Add || op == Arithmetic::Subtract)) {
      return bind_interval(bind(args[0]), after->value, op == Arithmetic::Subtract, context_);
    }
    if (before != nullptr && op == Arithmetic::Add) return bind_interval(bind(args[1]), before->value, false, context_);
    const plan::Exprs sides = bind_all(args);
    return bind_arithmetic(op, sides[0], sides[1], context_);
  }

  [[nodiscard]] ExprRef between(const plan::Exprs& args) const {
    return bind_between(args[0], args[1], args[2], context_);
  }

  [[nodiscard]] ExprRef case_of(const plan::Exprs& args, std::size_t first_when) const {
    CaseBranches branches;
    for (std::size_t i = first_when; i + 1 < args.size(); i += 2) branches.emplace_back(args[i], args[i + 1]);
    return bind_case(first_when == 0 ? nullptr : args.front(), branches, args.back(), context_);
  }

  [[nodiscard]] plan::Exprs row(const sql::ExprPtr& expr) const { return bind_all(sql::members_of(expr)); }

  void check_width(std::size_t expected, std::size_t given) const {
    if (expected == given) return;
    throw compilation_error(errc::kColumnCount,
                            fmt::format("Expected {} value(s) in each row, but got {}.", expected, given),
                            expr_.location);
  }

  [[nodiscard]] ExprRef compare_rows(Function comparison, const plan::Exprs& left, const plan::Exprs& right) const {
    check_width(left.size(), right.size());
    const auto test = [&](Function how, std::size_t i) { return bind_comparison(how, left[i], right[i], context_); };
    const bool less = comparison == Function::Less || comparison == Function::LessEqual;
    ExprRef result = test(comparison, left.size() - 1);
    for (std::size_t i = left.size() - 1; i-- > 0;) {
      if (comparison == Function::Equal || comparison == Function::Same) {
        result = plan::all_of({test(comparison, i), result});
      } else if (comparison == Function::NotEqual) {
        result = plan::any_of({test(comparison, i), result});
      } else {
        result = plan::any_of(
            {test(less ? Function::Less : Function::Greater, i), plan::all_of({test(Function::Equal, i), result})});
      }
    }
    return result;
  }

  [[nodiscard]] ExprRef in_list(const sql::Exprs& args) const {
    const plan::Exprs value = row(args.front());
    const sql::Exprs list(args.begin() + 1, args.end());
    if (value.size() == 1) return bind_in_list(value.front(), bind_all(list), context_);
    plan::Exprs tests;
    for (const sql::ExprPtr& item : list) tests.push_back(compare_rows(Function::Equal, value, row(item)));
    return plan::any_of(tests);
  }

  [[nodiscard]] ExprRef quantified(const sql::Subquery& subquery, const Source& rows) const {
    const bool all = subquery.kind == sql::Subquery::Kind::All;
    const Function written = comparison_of(subquery.comparison);
    plan::Subquery any{.kind = plan::Subquery::Kind::Any, .comparison = all ? opposite_of(written) : written};
    check_width(subquery.operands.size(), rows.columns.size());
    if (rows.columns.size() > 1 && any.comparison != Function::Equal) {
      throw sql::unsupported("ANY and ALL over several columns, other than IN and NOT IN", expr_.location);
    }
    plan::Assignments converted;
    for (std::size_t i = 0; i < rows.columns.size(); ++i) {
      auto [value, column] = comparable(bind(subquery.operands[i]), plan::ref(rows.columns[i].column), context_);
      any.operands.push_back(std::move(value));
      const bool unchanged = column->as<plan::ColumnRef>() != nullptr;
      converted.push_back(unchanged ? plan::Assignment{rows.columns[i].column, column} : plan::assign(column));
    }
    any.plan = plan::project(rows.plan, converted);
    const char* name = all ? "ALL" : "ANY";
    binder_.note(Construct::Kind::Subquery, any.comparison == Function::Equal ? "IN" : name, expr_.location);
    const ExprRef found = plan::subquery(std::move(any), Type::boolean());
    return all ? plan::negation(found) : found;
  }

  Binder& binder_;
  const sql::Expr& expr_;
  const Scope& scope_;
  ScalarContext context_;
};

/// Returns whether a part that does not yet have an origin can fail.
bool needs_origin(const ExprRef& expr) {
  if (expr->origin) return false;
  if (const auto* subquery = expr->as<plan::Subquery>()) return subquery->kind == plan::Subquery::Kind::Scalar;
  const auto* call = expr->as<plan::Call>();
  if (call == nullptr) return false;
  return plan::behaviour_of(call->function) == plan::Behaviour::Fallible ||
         std::ranges::any_of(call->args, needs_origin);
}

}  // namespace

ExprRef bind_expression(Binder& binder, const sql::Expr& expr, const Scope& scope) {
  const Growth::Level level(binder.growth(), expr.location);
  plan::Exprs& operands = binder.operands();
  const auto first = std::ssize(operands);
  ExprRef bound = std::visit(NodeBinder(binder, expr, scope), expr.node);
  // An engine that lacks a function names it in the user's words.
  const bool is_function = std::holds_alternative<sql::Call>(expr.node) && bound->as<plan::Call>() != nullptr;
  // A name stands for an alias or a parameter, whose repeated parts are bound already.
  if (expr.as<sql::ColumnName>() == nullptr)
    bound = plan::bind_repeats(bound, {operands.begin() + first, operands.end()});
  check_size(bound, expr.location);
  if (needs_origin(bound) || (is_function && !bound->origin))
    bound = plan::with_origin(bound, {shortened(expr.text), expr.location});
  operands.erase(operands.begin() + first, operands.end());
  if (bound->as<plan::Call>() != nullptr) operands.push_back(bound);
  return bound;
}

plan::Exprs bind_expressions(Binder& binder, const sql::Exprs& exprs, const Scope& scope) {
  plan::Exprs bound;
  bound.reserve(exprs.size());
  for (const sql::ExprPtr& expr : exprs) bound.push_back(bind_expression(binder, *expr, scope));
  return bound;
}

ExprRef bind_condition(Binder& binder, const sql::ExprPtr& expr, const Scope& scope) {
  if (!expr) return plan::boolean(true);
  const Scoped in_filter(binder.place().in_filter, true);
  return to_boolean(bind_expression(binder, *expr, scope), binder.at(expr->location));
}

}  // namespace firn::bind
