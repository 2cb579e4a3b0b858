#include "engine/duckdb/join_chains.h"

#include <algorithm>

#include "delta/relational.h"
#include "plan/traverse.h"

namespace firn::engine::duck {

using namespace plan;

namespace {

/// Returns the joins that are each the left input of the next, lowest first.
std::vector<PlanRef> chain_under(PlanRef plan) {
  std::vector<PlanRef> joins;
  for (; plan->as<Join>() != nullptr || plan->as<Project>() != nullptr || plan->as<Filter>() != nullptr;
       plan = inputs(*plan).front()) {
    if (plan->as<Join>() != nullptr) joins.push_back(plan);
  }
  std::ranges::reverse(joins);
  return joins;
}

bool has_key(const Join& node) {
  const ColumnSet left = ids_of(node.left->columns);
  const ColumnSet right = ids_of(node.right->columns);
  return std::ranges::any_of(conjuncts(node.on),
                             [&](const ExprRef& part) { return delta::as_equality(part, left, right).has_value(); });
}

}  // namespace

bool JoinChains::ends_piece(const PlanRef& join) {
  constexpr std::size_t kLongestWhole = 24;
  // DuckDB tries every order of fewer tables than this, which takes longer than its greedy choice among more.
  constexpr std::size_t kPiece = 12;
  if (const auto known = ends_piece_.find(join); known != ends_piece_.end()) return known->second;
  const std::vector<PlanRef> joins = chain_under(join);
  // A piece that holds a join without a key could be a cross product, which another order would have avoided.
  // A stored piece would also compute its expressions for rows that a later join drops.
  const auto may_fail = [](const Plan& node) { return std::ranges::any_of(expressions(node), can_fail); };
  bool may_cut = joins.size() > kLongestWhole && !any_node(join, may_fail);
  for (std::size_t i = 0; i < joins.size(); ++i) {
    may_cut = may_cut && has_key(std::get<Join>(joins[i]->node));
    ends_piece_.emplace(joins[i], may_cut && (i + 1) % kPiece == 0 && joins[i] != join);
  }
  return false;
}

}  // namespace firn::engine::duck
