// Evaluates the values that binding itself needs, such as a LIMIT.

#include <fmt/core.h>

#include "base/error.h"
#include "bind/binder.h"
#include "bind/coercion.h"
#include "bind/folding.h"
#include "plan/traverse.h"

namespace firn::bind {

Value bind_constant(Binder& binder, const sql::Expr& expr, const Type& type, std::string_view purpose) {
  const plan::ExprRef value =
      folded(explicit_cast(bind_expression(binder, expr, {.clause = purpose}), type, binder.at(expr.location)));
  if (const auto* literal = value->as<plan::Literal>()) return literal->value;
  if (!plan::columns_read(value).empty()) {
    // A function's parameter has no value until the function is called.
    if (binder.place().only_checking) return {};
    throw compilation_error(
        errc::kNotConstant,
        fmt::format("{} needs a constant, so the function cannot be given a column for it.", purpose), expr.location);
  }
  const plan::PlanRef row = plan::project(plan::single_row(), {plan::assign(value)});
  const std::string use = fmt::format("an expression other than plain arithmetic for {}", purpose);
  return binder.environment().evaluate(row, use, expr.location).at(0).at(0);
}

}  // namespace firn::bind
