// The change plan of a join looks rows up in all the joins below it, so its size grows with the square of their number.
// A long chain is therefore stored in pieces.
#include <algorithm>

#include "delta/prepare/passes.h"
#include "delta/relational.h"
#include "delta/rules/inner_joins.h"

namespace firn::delta {

using namespace plan;

PlanRef split_long_joins(const PlanRef& plan) {
  // This is the longest chain of joins below each node, down to the rows that are stored.
  std::map<PlanRef, std::size_t> lengths;
  const auto is_recurrence = [](const Plan& node) { return node.as<Recurrence>() != nullptr; };
  const std::function<std::size_t(const PlanRef&)> length_of = [&](const PlanRef& node) -> std::size_t {
    if (node->as<Shared>() != nullptr || node->as<Aggregate>() != nullptr || node->as<Window>() != nullptr) return 0;
    if (const auto known = lengths.find(node); known != lengths.end()) return known->second;
    std::size_t longest = 0;
    for (const PlanRef& input : inputs(*node)) longest = std::max(longest, length_of(input));
    return lengths[node] = longest + (node->as<Join>() != nullptr ? 1 : 0);
  };
  return Rewriter([&](const PlanRef& node) {
    if (node->as<Join>() == nullptr) return node;
    return map_inputs(node, [&](const PlanRef& input) {
      const bool is_full = length_of(input) + 1 >= JoinGraph::kMostLeaves && !any_node(input, is_recurrence);
      return is_full ? rename(shared(input), input->columns) : input;
    });
  })(plan);
}

}  // namespace firn::delta
