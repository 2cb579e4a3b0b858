#include "runtime/anticipation.h"

#include <algorithm>

#include "runtime/program.h"

namespace firn::runtime {
namespace {

/// This lies between the times for rows that are in the order of the key, and for rows that are not.
constexpr std::chrono::nanoseconds kTimeOfValue{5};

using LikelyIndex = std::pair<plan::TableState, IndexShape>;

std::vector<LikelyIndex> likely_indexes(const std::vector<plan::Changes>& changes) {
  std::vector<LikelyIndex> likely;
  for (const plan::Changes& change : changes) {
    const Program program(change.rows);
    for (const Operator& op : program.operators()) {
      if (!op.lookup) continue;
      const IndexShape& shape = op.lookup->index;
      const plan::TableState state =
          with_states(std::get<plan::Scan>(op.lookup->scan->node), change.states).state.value();
      const auto known = std::ranges::find_if(likely, [&](const LikelyIndex& each) {
        return each.first.storage == state.storage && each.second.key == shape.key;
      });
      if (known != likely.end()) {
        known->second.add(shape);
      } else {
        likely.emplace_back(state, shape);
      }
    }
  }
  return likely;
}

}  // namespace

void build_likely_indexes(const Parts& parts, const std::vector<plan::Changes>& changes, Duration budget,
                          const Watch& watch) {
  const auto deadline = std::chrono::steady_clock::now() + budget;
  for (const auto& [state, shape] : likely_indexes(changes)) {
    const std::int64_t rows = parts.tiers.recent.rows(state.storage);
    const auto end = std::chrono::steady_clock::now() + (kTimeOfValue * rows * std::ssize(shape.fields));
    if (rows <= kMostRowsOfSmallTable || end > deadline || parts.indexes.has(state.storage, shape)) continue;
    parts.indexes.note_miss(state, shape, 1);
    parts.indexes.await_builds(watch, deadline);
  }
}

}  // namespace firn::runtime
