#include "delta/implication.h"

#include <optional>

#include "plan/traverse.h"

namespace firn::delta {

using namespace plan;

namespace {

/// A condition of the form `value comparison bound`, where the bound reads no column.
struct Bound {
  Function comparison;
  ExprRef value, bound;

  [[nodiscard]] bool is_upper() const { return comparison == Function::Less || comparison == Function::LessEqual; }
  [[nodiscard]] bool is_strict() const { return comparison == Function::Less || comparison == Function::Greater; }
};

std::optional<Function> mirrored(Function comparison) {
  if (comparison == Function::Equal) return comparison;
  if (comparison == Function::Less) return Function::Greater;
  if (comparison == Function::LessEqual) return Function::GreaterEqual;
  if (comparison == Function::Greater) return Function::Less;
  if (comparison == Function::GreaterEqual) return Function::LessEqual;
  return std::nullopt;
}

std::optional<Bound> as_bound(const ExprRef& condition) {
  const auto* call = condition->as<Call>();
  const auto mirror = call != nullptr ? mirrored(call->function) : std::nullopt;
  if (!mirror) return std::nullopt;
  if (columns_read(call->args[1]).empty()) return Bound{call->function, call->args[0], call->args[1]};
  if (columns_read(call->args[0]).empty()) return Bound{*mirror, call->args[1], call->args[0]};
  return std::nullopt;
}

ExprRef bound_implies(const Bound& first, const Bound& second) {
  if (!equal(first.value, second.value)) return boolean(false);
  if (first.comparison == Function::Equal) return compare(second.comparison, first.bound, second.bound);
  if (second.comparison == Function::Equal || first.is_upper() != second.is_upper()) return boolean(false);
  const Function or_equal = first.is_upper() ? Function::LessEqual : Function::GreaterEqual;
  return compare(first.is_strict() ? or_equal : second.comparison, first.bound, second.bound);
}

/// Returns the parts that OR joins, or the equalities that IN stands for. Any other condition has none.
Exprs alternatives(const ExprRef& condition) {
  if (const Call* any = condition->call_of(Function::Or)) return any->args;
  Exprs parts;
  if (const Call* list = condition->call_of(Function::In)) {
    for (std::size_t i = 1; i < list->args.size(); ++i)
      parts.push_back(compare(Function::Equal, list->args[0], list->args[i]));
  }
  return parts;
}

}  // namespace

ExprRef implies(const ExprRef& first, const ExprRef& second) {
  if (equal(first, second) || is_constant(first, false) || is_constant(second, true)) return boolean(true);
  Exprs tests;
  for (const ExprRef& part : alternatives(first)) tests.push_back(implies(part, second));
  if (!tests.empty()) return all_of(tests);
  if (const Call* all = second->call_of(Function::And)) {
    for (const ExprRef& part : all->args) tests.push_back(implies(first, part));
    return all_of(tests);
  }
  for (const ExprRef& part : alternatives(second)) tests.push_back(implies(first, part));
  if (const Call* all = first->call_of(Function::And)) {
    for (const ExprRef& part : all->args) tests.push_back(implies(part, second));
  }
  const std::optional<Bound> narrow = as_bound(first);
  const std::optional<Bound> wide = as_bound(second);
  if (narrow && wide) tests.push_back(is_true(bound_implies(*narrow, *wide)));
  return any_of(tests);
}

}  // namespace firn::delta
