#include "refresh/frozen.h"

#include <algorithm>
#include <span>

#include "delta/clock.h"
#include "delta/implication.h"
#include "plan/build.h"
#include "plan/traverse.h"
#include "refresh/reading.h"

namespace firn::refresh {

using namespace plan;

namespace {

/// Returns the readings of the clock that move the frozen region of this table, or of one downstream.
Exprs readings_that_freeze(const Graph& graph, const Node& node) {
  Exprs readings;
  for (const NodeRef& other : graph.nodes()) {
    if (!other->compiled || !delta::reads_clock(other->compiled->frozen.condition)) continue;
    const auto is_this_table = [&](const NodeRef& each) { return each->table.id == node.table.id; };
    if (std::ranges::none_of(graph.closure({other->table.id}), is_this_table)) continue;
    const PlanRef test = project(single_row(), {assign(other->compiled->frozen.condition)});
    std::ranges::copy(delta::clock_readings(test), std::back_inserter(readings));
  }
  return readings;
}

/// Returns the timestamps of the inputs' versions between the previous refresh and `time`, in order.
std::vector<Instant> commits_between(storage::Store& store, const Compiled& plan, const Progress& previous,
                                     Instant time) {
  std::set<Instant> commits;
  for (std::size_t i = 0; i < plan.inputs.size(); ++i) {
    const Input& input = plan.inputs[i];
    for (auto version = store.ledger().version_after(input.table, previous.positions.at(i).committed); version;
         version = store.ledger().version_after(input.table, version->committed)) {
      const Instant made = input.behind_boundary ? version->committed : version->timestamp();
      if (made > previous.data_timestamp && made < time) commits.insert(made);
    }
  }
  return {commits.begin(), commits.end()};
}

/// Adds each of `times` after which a reading changes before the next. A region only grows, so a span at whose ends the
/// readings are equal has no change within it.
void add_last_before_changes(storage::Store& store, const Exprs& readings, std::span<const Instant> times,
                             std::vector<Instant>& found) {
  if (times.size() < 2 || !holds(store, delta::any_moved(readings, times.front(), times.back()))) return;
  if (times.size() == 2) return found.push_back(times.front());
  const std::size_t middle = times.size() / 2;
  add_last_before_changes(store, readings, times.first(middle + 1), found);
  add_last_before_changes(store, readings, times.subspan(middle), found);
}

}  // namespace

std::vector<Instant> commits_before_freezing(storage::Store& store, const Graph& graph, const Node& node,
                                             const Progress& previous, Instant time) {
  const Exprs readings = readings_that_freeze(graph, node);
  if (readings.empty()) return {};
  std::vector<Instant> times = commits_between(store, node.plan(), previous, time);
  times.push_back(time);
  std::vector<Instant> found;
  add_last_before_changes(store, readings, times, found);
  return found;
}

bool region_keeps_rows(storage::Store& store, const bind::RowTest& old, Instant then, const bind::RowTest& next,
                       Instant now) {
  std::map<ColumnId, ExprRef> same;
  for (std::size_t i = 0; i < old.fields.size() && i < next.fields.size(); ++i)
    same[old.fields[i].id] = ref(next.fields[i]);
  return holds(store, delta::implies(delta::at_time(replace_columns(old.condition, same), then),
                                     delta::at_time(next.condition, now)));
}

PlanRef frozen_rows(const Compiled& compiled, const PlanRef& rows, Instant time) {
  return filter(rows, compiled.frozen.over(rows->columns, timestamp(time)));
}

PlanRef active_rows(const Compiled& compiled, const PlanRef& rows, Instant time) {
  if (!compiled.has_frozen_region()) return rows;
  return filter(rows, negation(compiled.frozen.over(rows->columns, timestamp(time))));
}

}  // namespace firn::refresh
