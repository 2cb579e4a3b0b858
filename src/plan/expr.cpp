#include "plan/expr.h"

#include <algorithm>
#include <atomic>

#include "base/overloaded.h"
#include "plan/structured_cast.h"
#include "types/instant_value.h"
#include "types/structure.h"

namespace firn::plan {
namespace {

template <class Node>
ExprRef make_expr(Node node, const Type& type) {
  return std::make_shared<const Expr>(Expr{std::move(node), type, nullptr});
}

/// Builds a flattened AND or OR. `neutral` is the constant that does not change its value.
ExprRef connect(Function function, bool neutral, const Exprs& conditions) {
  Exprs parts;
  for (const ExprRef& condition : conditions) {
    if (is_constant(condition, !neutral)) return condition;
    if (const Call* nested = condition->call_of(function)) {
      parts.insert(parts.end(), nested->args.begin(), nested->args.end());
    } else if (!is_constant(condition, neutral)) {
      parts.push_back(condition);
    }
  }
  if (parts.empty()) return boolean(neutral);
  return parts.size() == 1 ? parts.front() : call(function, std::move(parts), Type::boolean());
}

}  // namespace

Column Column::fresh(const Type& type) {
  static std::atomic<std::int64_t> last{0};
  return {ColumnId{++last}, type};
}

const Call* Expr::call_of(Function function) const {
  const auto* found = as<Call>();
  return found != nullptr && found->function == function ? found : nullptr;
}

ExprRef ref(const Column& column) { return make_expr(ColumnRef{column.id}, column.type); }

Exprs refs(const Columns& columns) {
  Exprs exprs;
  for (const Column& column : columns) exprs.push_back(ref(column));
  return exprs;
}

ExprRef literal(Value value, const Type& type) { return make_expr(Literal{std::move(value)}, type); }
ExprRef null_of(const Type& type) { return literal({}, type); }
ExprRef boolean(bool value) { return literal(value, Type::boolean()); }
ExprRef integer(std::int64_t value) { return literal(Int128{value}, Type::counter()); }
ExprRef text(std::string value) { return literal(std::move(value), Type::varchar()); }
ExprRef timestamp(Instant time) { return literal(timestamp_value(time), Type::timestamp_ltz()); }

ExprRef call(Function function, Exprs args, const Type& type) {
  // An engine's own conversions ignore structures, and would let any array or object through unchecked.
  if (type.structure) {
    if (function == Function::Cast) return structured_cast(std::move(args), type);
    if (function == Function::ReadField)
      return structured_cast({call(function, args, without_structure(type)), args.at(2)}, type);
    if (function == Function::TryCast) {
      const ExprRef cast = structured_cast(std::move(args), type);
      return if_else(call(Function::Fails, {cast}, Type::boolean()), null_of(type), cast);
    }
  }
  return make_expr(Call{function, std::move(args)}, type);
}

ExprRef subquery(Subquery node, const Type& type) { return make_expr(std::move(node), type); }

ExprRef compare(Function comparison, ExprRef left, ExprRef right) {
  return call(comparison, {std::move(left), std::move(right)}, Type::boolean());
}

ExprRef all_of(const Exprs& conditions) { return connect(Function::And, true, conditions); }
ExprRef any_of(const Exprs& conditions) { return connect(Function::Or, false, conditions); }

ExprRef negation(ExprRef condition) {
  if (const Call* inner = condition->call_of(Function::Not)) return inner->args.front();
  if (is_constant(condition, true) || is_constant(condition, false)) return boolean(is_constant(condition, false));
  return call(Function::Not, {std::move(condition)}, Type::boolean());
}

ExprRef is_null(ExprRef value) { return call(Function::IsNull, {std::move(value)}, Type::boolean()); }
ExprRef is_not_null(ExprRef value) { return negation(is_null(std::move(value))); }
ExprRef is_true(ExprRef condition) { return coalesce(std::move(condition), boolean(false)); }

ExprRef if_else(ExprRef condition, ExprRef then, ExprRef otherwise) {
  const Type type = then->type;
  return call(Function::Case, {std::move(condition), std::move(then), std::move(otherwise)}, type);
}

ExprRef coalesce(ExprRef value, ExprRef fallback) {
  const Type type = value->type;
  return call(Function::Coalesce, {std::move(value), std::move(fallback)}, type);
}

ExprRef fail(ErrorCode code, ExprRef message, const Type& type) {
  return call(Function::Fail, {integer(code.number), text(code.sqlstate), std::move(message)}, type);
}

ExprRef with_origin(const ExprRef& expr, Origin origin) {
  return std::make_shared<const Expr>(Expr{expr->node, expr->type, std::make_shared<const Origin>(std::move(origin))});
}

Exprs conjuncts(const ExprRef& condition) {
  if (is_constant(condition, true)) return {};
  const Call* both = condition->call_of(Function::And);
  if (both == nullptr) return {condition};
  Exprs parts;
  for (const ExprRef& arg : both->args) std::ranges::copy(conjuncts(arg), std::back_inserter(parts));
  return parts;
}

bool is_constant(const ExprRef& expr, bool value) {
  const auto* constant = expr->as<Literal>();
  return constant != nullptr && constant->value == Value(value);
}

bool equal(const ExprRef& a, const ExprRef& b) {
  if (a == b) return true;
  if (a->node.index() != b->node.index() || a->type != b->type) return false;
  const bool same_node =
      std::visit(Overloaded{[&](const ColumnRef& x) { return x.id == b->as<ColumnRef>()->id; },
                            [&](const Literal& x) { return x.value == b->as<Literal>()->value; },
                            [&](const Call& x) { return x.function == b->as<Call>()->function; },
                            [&](const Subquery& x) {
                              const Subquery& y = *b->as<Subquery>();
                              return x.kind == y.kind && x.plan == y.plan && x.comparison == y.comparison;
                            }},
                 a->node);
  return same_node && std::ranges::equal(children(*a), children(*b), equal);
}

const Exprs& children(const Expr& expr) {
  static const Exprs kNone;
  if (const auto* node = expr.as<Call>()) return node->args;
  if (const auto* node = expr.as<Subquery>()) return node->operands;
  return kNone;
}

bool contains(const ExprRef& expr, const std::function<bool(const Expr&)>& test) {
  return test(*expr) ||
         std::ranges::any_of(children(*expr), [&](const ExprRef& child) { return contains(child, test); });
}

ExprRef substitute(const ExprRef& expr, const std::function<ExprRef(const ExprRef&)>& replace) {
  if (ExprRef replacement = replace(expr)) return replacement;
  Exprs parts;
  for (const ExprRef& child : children(*expr)) parts.push_back(substitute(child, replace));
  if (parts == children(*expr)) return expr;
  Expr copy = *expr;
  auto* node = std::get_if<Call>(&copy.node);
  (node != nullptr ? node->args : std::get<Subquery>(copy.node).operands) = std::move(parts);
  return std::make_shared<const Expr>(std::move(copy));
}

}  // namespace firn::plan
