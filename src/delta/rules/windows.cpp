// A window's stage stores all its input's columns, so its rule finds a changed row's neighbours among its own rows, in
// an ordered index. Each group of calls says which rows get new values, and all other values stay as they are stored.
#include "delta/rules/windows.h"

#include <algorithm>

#include "delta/rules/window_calls.h"

namespace firn::delta {

using namespace plan;

namespace {

/// Each group of calls adds joins to every refresh, and may need an index of its own.
constexpr std::size_t kMostGroups = 6;

std::vector<CallGroup> groups_of(const Window& node, const Columns& results) {
  std::vector<CallGroup> groups;
  for (std::size_t i = 0; i < node.calls.size(); ++i) {
    const Reach reach = reach_of(node.calls[i]).value();
    auto group = std::ranges::find_if(groups, [&](const CallGroup& each) {
      return each.reach.order == reach.order &&
             (reach.carry ? each.reach.carry.has_value() : each.reach.frame.rows && reach.frame.rows);
    });
    if (group == groups.end()) group = groups.insert(group, {reach});
    const auto widen = [](Frame::Bound& bound, const Frame::Bound& other) {
      if (whole_number(other.offset) > whole_number(bound.offset)) bound = other;
    };
    if (reach.frame.rows) {
      widen(group->reach.frame.start, reach.frame.start);
      widen(group->reach.frame.end, reach.frame.end);
    }
    group->calls.push_back(node.calls[i]);
    group->results.push_back(results[i]);
  }
  return groups;
}

bool tells_peers_apart(const WindowCall& call) {
  const AggregateFunction function = call.call.function;
  if (!call.frame) return function != AggregateFunction::Rank && function != AggregateFunction::DenseRank;
  return call.frame->rows;
}

RevisedCalls revise_group(const CallGroup& group, const Columns& partition, const Delta& input, const PlanRef& stored) {
  Columns columns = merge(merge(input.identity, partition), columns_of(group.reach.order));
  for (const WindowCall& each : group.calls) {
    columns = merge(columns, columns_of(each.call.order));
    for (const ExprRef& arg : each.call.args) {
      if (arg->as<ColumnRef>() != nullptr) columns = merge(columns, {column_of(arg)});
    }
  }
  const auto half = [&](bool inserted) { return keep(input.half(inserted), merge(columns, {input.sign})); };
  const WindowChange change{partition,  input.identity, columns, net_change(half(false), half(true), columns),
                            input.sign, stored};
  return group.reach.carry ? revise_running(group, change) : revise_moving(group, change);
}

}  // namespace

bool can_revise(const Window& node) {
  const auto has_reach = [](const WindowCall& call) { return reach_of(call).has_value(); };
  return std::ranges::all_of(node.calls, has_reach) &&
         groups_of(node, Columns(node.calls.size())).size() <= kMostGroups;
}

Columns plan_windows(RefreshStage& stage) {
  // Rows that have only their values for an identity may still tie, and a refresh must meet them in the order of the
  // build.
  Window node = std::get<Window>(stage.core->node);
  Ordering identity;
  for (const Column& column : stage.identity) identity.push_back({column});
  for (WindowCall& call : node.calls) {
    if (tells_peers_apart(call)) call.order = then_by(call.order, identity);
  }
  stage.core = window(node.input, node.partition, node.calls, last_columns(stage.core, node.calls.size()));
  stage.strategy = Strategy::ReviseWindows;
  return stage.core->columns;
}

Revision revise_windows(const RefreshStage& stage, const Delta& input, const PlanRef& stored) {
  const auto& node = std::get<Window>(stage.core->node);
  const Columns results = last_columns(stage.core, node.calls.size());
  const Columns& identity = input.identity;
  const PlanRef gone = spool(matching(stored, input.half(false), identity, input.identity_nulls));

  // Each row starts with its stored values, under other ids.
  const Columns before = fresh_like(results);
  std::map<ColumnId, ExprRef> values;
  for (std::size_t i = 0; i < results.size(); ++i) values[results[i].id] = ref(before[i]);
  PlanRef stale = gone;
  PlanRef kept = empty(stored->columns);
  std::vector<Copy> revisions;
  for (const CallGroup& group : groups_of(node, results)) {
    const RevisedCalls revised = revise_group(group, node.partition, input, stored);
    Assignments computed{assign(boolean(true))};
    for (const ExprRef& value : revised.values) computed.push_back(assign(value));
    const PlanRef extended = extend(revised.rows, computed);
    const PlanRef rows = spool(keep(extended, merge(identity, last_columns(extended, computed.size()))));
    const Copy& revision = revisions.emplace_back(rows);
    for (std::size_t i = 0; i < group.results.size(); ++i) {
      ExprRef& value = values[group.results[i].id];
      value = if_else(revision[computed.front().column], revision[computed[i + 1].column], value);
    }
    kept = spool(stack({kept, without(matching(revised.read, rows, identity), stale, identity)}, stored->columns));
    stale = stack({gone, kept}, stored->columns);
  }

  const Copy earlier(gone, merge(identity, results));
  const PlanRef inserted = join(JoinKind::Left, input.half(true), earlier.plan, earlier.same(identity));
  Assignments of_kept;
  Assignments of_inserted;
  Assignments final;
  for (std::size_t i = 0; i < results.size(); ++i) {
    of_kept.push_back({before[i], ref(results[i])});
    of_inserted.push_back({before[i], earlier[results[i]]});
    final.push_back({results[i], values.at(results[i].id)});
  }
  PlanRef rows = stack({extend(kept, of_kept), extend(inserted, of_inserted)}, merge(stage.input->columns, before));
  for (const Copy& revision : revisions) rows = join(JoinKind::Left, rows, revision.plan, revision.same(identity));
  return {stale, extend(rows, final)};
}

}  // namespace firn::delta
