// Evaluates expressions on whole columns. The runtime raises no error of its own, so that a query means the same
// wherever it runs: where DuckDB would fail, or might give another value, it throws Declined.
#pragma once

#include "engine/counter_source.h"
#include "runtime/operators/row_set.h"

namespace firn::runtime {

/// What the operators of one transaction share.
struct Workspace {
  /// Owns the long strings that the operators make or read from an index.
  StringArena arena;
  engine::CounterSource counters;
};

bool can_evaluate(const plan::ExprRef& expr);

/// Requires `can_evaluate`. A long string of the result may lie in the expression.
ColumnVectorRef evaluate(const plan::ExprRef& expr, const RowSet& row_set, Workspace& workspace);

/// Returns the rows for which a condition is TRUE.
Rows rows_where(const plan::ExprRef& condition, const RowSet& row_set, Workspace& workspace);

/// Returns the id under which a row set holds a variable of plan/variables.h.
inline plan::ColumnId variable_id(std::int64_t number) { return plan::ColumnId{-1 - number}; }
/// Evaluates Transform, KeepWhere or Reduce. It is defined in lambdas.cpp.
ColumnVectorRef evaluate_lambda(const plan::Call& call, const RowSet& row_set, Workspace& workspace);

}  // namespace firn::runtime
