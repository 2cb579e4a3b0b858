// Trino's SQL for a primitive holds each operand once, so that nesting does not double it.

#include <gtest/gtest.h>

#include "engine/trino/scalar/scalar.h"
#include "plan/sharing.h"

namespace firn::engine::trino {
namespace {

using namespace plan;

using Step = std::function<ExprRef(const ExprRef&)>;

std::size_t printed_length(const Step& step, int depth) {
  ExprRef expr = ref(Column::fresh(Type::floating()));
  for (int level = 0; level < depth; ++level) expr = bind_repeats(step(expr), {expr});
  return print_expression(expr).size();
}

void expect_linear(const Step& step) { EXPECT_LT(printed_length(step, 60), 4 * printed_length(step, 20)); }

ExprRef two() { return literal(2.0, Type::floating()); }

TEST(TrinoPrinter, NestedPrimitivesGrowLinearly) {
  using enum Function;
  for (const Function function : {NullIf, Greatest, Divide, Modulo, Power}) {
    SCOPED_TRACE(name_of(function));
    expect_linear([&](const ExprRef& x) { return call(function, {x, two()}, x->type); });
    expect_linear([&](const ExprRef& x) { return call(function, {two(), x}, x->type); });
  }
  for (const Function function : {Sqrt, Ln, Acos}) {
    SCOPED_TRACE(name_of(function));
    expect_linear([&](const ExprRef& x) { return call(function, {x}, x->type); });
  }
}

TEST(TrinoPrinter, RepeatedOperandsGrowLinearly) {
  expect_linear([](const ExprRef& x) { return if_else(compare(Function::Less, x, two()), two(), x); });
}

}  // namespace
}  // namespace firn::engine::trino
