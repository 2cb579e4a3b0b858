#include "runtime/anticipation.h"

#include <algorithm>

#include "plan/build.h"
#include "runtime/program.h"

namespace firn::runtime {
namespace {

/// This lies between the times for rows that are in the order of the key, and for rows that are not.
constexpr std::chrono::nanoseconds kTimeOfValue{5};

/// Without its ordered index a rule reads a whole group, however small the change, so one is always built. A new table
/// waits for it for no longer than this.
constexpr std::chrono::seconds kLongestWaitForOrder{5};

using LikelyIndex = std::pair<plan::TableState, IndexShape>;

/// Returns whether a lookup's keys have many rows each, judging by the table's first rows.
bool has_long_groups(const Parts& parts, const Lookup& lookup, const plan::Scan& scan, const Watch& watch) {
  using namespace plan;
  constexpr std::int64_t kRowsOfSample = 100'000;
  if (lookup.keys.empty()) return true;
  Assignments keys;
  Exprs can_match;
  for (const Lookup::Key& key : lookup.keys) {
    const Column& column = keys.emplace_back(assign(key.own)).column;
    if (!key.null_safe) can_match.push_back(is_not_null(ref(column)));
  }
  const PlanRef rows =
      project(limit(make(Scan{scan.table, scan.fields, scan.state}, lookup.scan->columns), {}, kRowsOfSample), keys);
  const PlanRef groups = aggregate(filter(rows, all_of(can_match)), rows->columns, {count_rows()});
  const ExprRef is_long = compare(Function::Greater, ref(groups->columns.back()), integer(kMostRowsOfShortGroup));
  TableReader reader(parts.tiers, watch);
  return reader.fetch(limit(filter(groups, is_long), {}, 1), parts.budgets.capacity()).rows > 0;
}

std::vector<LikelyIndex> likely_indexes(const Parts& parts, const std::vector<plan::Changes>& changes,
                                        const Watch& watch) {
  std::vector<LikelyIndex> likely;
  std::map<std::pair<StorageId, std::string>, bool> is_long;
  for (const plan::Changes& change : changes) {
    const Program program(change.rows);
    for (const Operator& op : program.operators()) {
      if (!op.lookup) continue;
      const Lookup& lookup = *op.lookup;
      const plan::Scan scan = with_states(std::get<plan::Scan>(lookup.scan->node), change.states);
      const plan::TableState& state = scan.state.value();
      if (parts.tiers.recent.rows(state.storage) <= kMostRowsOfSmallTable) continue;
      const std::pair key(state.storage, lookup.index.name);
      if (lookup.ordered && !is_long.contains(key)) is_long[key] = has_long_groups(parts, lookup, scan, watch);
      const IndexShape& shape = lookup.ordered && is_long[key] ? lookup.ordered->index : lookup.index;
      const auto known = std::ranges::find_if(likely, [&](const LikelyIndex& each) {
        return each.first.storage == state.storage && each.second.name == shape.name;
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
  const auto start = std::chrono::steady_clock::now();
  std::vector<LikelyIndex> likely = likely_indexes(parts, changes, watch);
  std::ranges::stable_partition(likely, [](const LikelyIndex& each) { return !each.second.key.is_ordered; });
  for (const auto& [state, shape] : likely) {
    const std::int64_t values = parts.tiers.recent.rows(state.storage) * std::ssize(shape.fields);
    const bool is_in_time = std::chrono::steady_clock::now() + (kTimeOfValue * values) <= start + budget;
    if ((!is_in_time && !shape.key.is_ordered) || parts.indexes.has(state.storage, shape)) continue;
    parts.indexes.note_miss(state, shape, 1);
    parts.indexes.await_builds(
        watch, start + (shape.key.is_ordered ? std::max<Duration>(budget, kLongestWaitForOrder) : budget));
  }
}

}  // namespace firn::runtime
