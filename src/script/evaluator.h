// Evaluates the expressions of one run of a script.
#pragma once

#include "execution/statement_context.h"
#include "script/plain_expression.h"

namespace firn::script {

class Evaluator {
 public:
  Evaluator(const execution::StatementContext& ctx, const sql::Script& script, Frame& frame)
      : ctx_(ctx), frame_(frame), bound_(script.fragments) {}

  execution::Variable value_of(const sql::Fragment& fragment);
  /// NULL counts as false.
  bool holds(const sql::Fragment& condition);
  /// Binds each expression anew when it is next reached, since the session's parameters may have changed.
  void forget() { std::ranges::fill(bound_, Bound()); }

 private:
  struct Bound {
    bool was_tried = false;
    std::optional<PlainExpression> plain;
  };

  execution::Variable by_query(const sql::Fragment& fragment);

  const execution::StatementContext& ctx_;
  Frame& frame_;
  std::vector<Bound> bound_;
};

}  // namespace firn::script
