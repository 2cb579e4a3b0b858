// An expression that reads nothing but a script's variables and the clock. It is bound once, and the kernels evaluate
// it with no query.
#pragma once

#include "plan/expr.h"
#include "script/frame.h"

namespace firn::script {

class PlainExpression {
 public:
  /// One of the values that the expression reads.
  struct Input {
    Frame::Place place;
    plan::Column column;
  };

  /// Returns nothing if the expression needs more, or is wrong. A query then gives its value or its error.
  static std::optional<PlainExpression> bind(const execution::SessionState& state, const Frame& frame,
                                             const sql::Fragment& fragment);

  /// Whether the variables still have the types that it was bound for.
  [[nodiscard]] bool fits(const Frame& frame) const;
  /// Requires `fits`. Returns nothing if the kernels decline, as they do where the expression fails.
  [[nodiscard]] std::optional<execution::Variable> evaluate(const execution::SessionState& state,
                                                            const Frame& frame) const;

 private:
  /// Computes counters and conditions without the column vectors that the kernels take, which cost several times more
  /// than the arithmetic. Returns nothing for a NULL, for an operand past 64 bits, and for any other function.
  [[nodiscard]] std::optional<Int128> whole_value(const plan::Expr& expr, const Frame& frame) const;

  plan::ExprRef expr_;
  std::vector<Input> inputs_;
  std::optional<plan::Column> clock_;
};

}  // namespace firn::script
