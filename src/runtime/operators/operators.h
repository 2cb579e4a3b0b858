// Runs a plan's nodes on row sets. Each function throws Declined where DuckDB must run the node instead.
#pragma once

#include "plan/plan.h"
#include "runtime/operators/evaluate.h"

namespace firn::runtime {

/// Whether the node is of a kind, and has only expressions, that these functions know. It says nothing of its inputs.
bool can_run(const plan::Plan& plan);

/// Runs any node but a join. `inputs` has the rows of each of its inputs. It declines rather than give more than
/// `most_rows` where it has more rows than its inputs.
RowSet run_node(const plan::Plan& plan, const std::vector<RowSet>& inputs, std::size_t most_rows, Workspace& workspace);

/// An equality between the two sides of a join.
struct JoinKey {
  plan::ExprRef left, right;
  bool null_safe = false;
};

struct JoinCondition {
  std::vector<JoinKey> keys;
  /// This is null if the keys are the whole condition.
  plan::ExprRef rest;

  explicit JoinCondition(const plan::Join& join);
};

// This is defined in join.cpp. It declines rather than test more than `most_pairs`.
RowSet run_join(const plan::Plan& plan, const JoinCondition& condition, const RowSet& left, const RowSet& right,
                std::size_t most_pairs, Workspace& workspace);

// These are defined in aggregate.cpp. `aggregated` takes the group of each row, and gives a value for each group.
bool can_aggregate(const plan::AggregateCall& call);
ColumnVector aggregated(const plan::AggregateCall& call, const RowSet& input, const Rows& groups, std::size_t count,
                        Workspace& workspace);
RowSet run_aggregate(const plan::Plan& plan, const RowSet& input, Workspace& workspace);

// These are defined in window.cpp.
bool can_run_window(const plan::WindowCall& window);
RowSet run_window(const plan::Plan& plan, const RowSet& input, Workspace& workspace);

// This is defined in limit.cpp. It returns a slice of the rows in `order`. Rows that tie stay in the order they have.
RowSet run_limit(const plan::Limit& limit, const RowSet& input, StringArena& arena);

// This is defined in flatten.cpp.
RowSet run_flatten(const plan::Plan& plan, const RowSet& input, std::size_t most_rows, StringArena& arena);

}  // namespace firn::runtime
