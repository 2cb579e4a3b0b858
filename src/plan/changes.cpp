#include "plan/changes.h"

#include "plan/build.h"
#include "plan/traverse.h"

namespace firn::plan {

TableState placeholder(std::size_t position, std::size_t first_of_storage) {
  return {StorageId{-1 - static_cast<std::int64_t>(first_of_storage)}, {static_cast<Stamp>(position)}};
}

Scan with_states(Scan scan, const std::vector<TableState>& states) {
  if (states.empty()) return scan;
  const auto state_for = [&](const Snapshot& stand_in) -> const TableState& {
    return states.at(static_cast<std::size_t>(stand_in.highest));
  };
  scan.state = state_for(scan.state.value().snapshot);
  if (scan.except) scan.except = state_for(*scan.except).snapshot;
  if (scan.written_in) scan.written_in = state_for(*scan.written_in).snapshot;
  return scan;
}

PlanRef with_states(const PlanRef& plan, const std::vector<TableState>& states) {
  if (states.empty()) return plan;
  return Rewriter([&](const PlanRef& node) {
    const auto* scan = node->as<Scan>();
    return scan == nullptr ? node : make(with_states(*scan, states), node->columns);
  })(plan);
}

}  // namespace firn::plan
