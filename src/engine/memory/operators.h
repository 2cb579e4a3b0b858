// Runs a plan's nodes on row sets. Each function throws Declined where DuckDB must run the node instead.
#pragma once

#include "engine/memory/row_set.h"
#include "plan/plan.h"

namespace firn::engine::memory {

/// Whether the node is of a kind, and has only expressions, that `run_node` knows. It says nothing of its inputs.
bool can_run(const plan::Plan& plan);

/// `inputs` has the rows of each of the node's inputs. A join throws Declined rather than test more than `most_pairs`.
RowSet run_node(const plan::Plan& plan, const std::vector<RowSet>& inputs, std::size_t most_pairs);

/// An equality between the two sides of a join.
struct JoinKey {
  plan::ExprRef left, right;
  bool null_safe = false;
};

struct JoinCondition {
  std::vector<JoinKey> keys;
  plan::Exprs rest;

  explicit JoinCondition(const plan::Join& join);
};

// This is defined in join.cpp.
RowSet run_join(const plan::Plan& plan, const RowSet& left, const RowSet& right, std::size_t most_pairs);

// These are defined in aggregate.cpp.
bool can_aggregate(const plan::AggregateCall& call);
RowSet run_aggregate(const plan::Plan& plan, const RowSet& input);

// These are defined in ranking.cpp.
bool can_rank(const plan::WindowCall& call);
bool can_order(const plan::Ordering& order);
RowSet run_window(const plan::Plan& plan, const RowSet& input);
RowSet run_limit(const plan::Limit& limit, const RowSet& input);

}  // namespace firn::engine::memory
