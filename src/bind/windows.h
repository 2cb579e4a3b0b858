#pragma once

#include "bind/operator_inputs.h"

namespace firn::bind {

/// The window calls of one SELECT.
class Windows {
 public:
  /// `present` are the columns that reach the windows unchanged.
  explicit Windows(plan::ColumnSet present) : inputs_(std::move(present)) {}

  [[nodiscard]] OperatorInputs& inputs() { return inputs_; }
  /// Adds the call, and returns a reference to its result.
  plan::ExprRef add(plan::Columns partition, plan::WindowCall call);
  /// Returns whether the expression has a window function in it.
  [[nodiscard]] bool is_read_by(const plan::ExprRef& expr) const;
  /// Returns `rows` under a Window node for each partitioning.
  [[nodiscard]] plan::PlanRef build(plan::PlanRef rows) const;

 private:
  struct Partitioning {
    plan::Columns keys;
    std::vector<plan::WindowCall> calls;
    plan::Columns results;
  };

  /// Adds to `rows` the calls that read no column in `missing`, and removes their results from `missing`.
  [[nodiscard]] plan::PlanRef with_ready_calls(plan::PlanRef rows, plan::ColumnSet& missing) const;

  OperatorInputs inputs_;
  std::vector<Partitioning> partitionings_;
  plan::ColumnSet result_ids_;
};

}  // namespace firn::bind
