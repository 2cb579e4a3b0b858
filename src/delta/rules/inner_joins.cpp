// The change of several inner joins has a term for each changed input, which starts from that input's change and joins
// the others to it one by one. A joined row belongs to the term of the first of its inputs that changed. So a term
// takes only kept rows of the inputs before its own, and of those after it also the changed rows of its own sign.
#include "delta/rules/inner_joins.h"

#include <algorithm>

#include "delta/rules/join_order.h"
#include "delta/rules/joins.h"

namespace firn::delta {

using namespace plan;

namespace {

bool is_free_join(const PlanRef& plan) {
  const auto* node = plan->as<Join>();
  return node != nullptr && node->kind == JoinKind::Inner && !can_fail(node->on);
}

/// Returns whether the plan is such a join, perhaps under projections that only rename.
bool leads_to_join(const PlanRef& plan) {
  const auto* node = plan->as<Project>();
  if (node == nullptr) return is_free_join(plan);
  return std::ranges::all_of(node->exprs, [](const ExprRef& expr) { return expr->as<ColumnRef>() != nullptr; }) &&
         leads_to_join(node->input);
}

/// Adds the plan's leaves and conditions to the graph, and returns the leaf's column behind each of its own.
Replacements gather(const PlanRef& plan, JoinGraph& graph) {
  Replacements sources;
  if (!leads_to_join(plan)) {
    graph.leaves.push_back(plan);
    for (const Column& column : plan->columns) sources[column.id] = ref(column);
    return sources;
  }
  for (const PlanRef& input : inputs(*plan)) sources.merge(gather(input, graph));
  if (const auto* node = plan->as<Join>()) {
    std::ranges::copy(conjuncts(replace_columns(node->on, sources)), std::back_inserter(graph.conditions));
    return sources;
  }
  Replacements renamed = definitions_of(*plan);
  for (auto& [column, value] : renamed) value = replace_columns(value, sources);
  return renamed;
}

PlanRef with_leaves(const PlanRef& plan, std::vector<PlanRef>::const_iterator& next) {
  return leads_to_join(plan) ? map_inputs(plan, [&](const PlanRef& input) { return with_leaves(input, next); })
                             : *next++;
}

/// Returns the few rows joined with a leaf. `with_changed` says whether they take its changed rows too.
PlanRef joined_with(const PlanRef& rows, const Column& sign, const Delta& leaf, const ExprRef& on, bool with_changed,
                    const Columns& columns) {
  const Delta::Kept kept = kept_to_join(leaf, rows, on);
  std::vector parts{join(JoinKind::Inner, rows, kept.untouched, on), join(JoinKind::Inner, rows, kept.rewritten, on)};
  if (with_changed)
    parts.push_back(
        join(JoinKind::Inner, rows, leaf.change, all_of({compare(Function::Equal, ref(sign), ref(leaf.sign)), on})));
  return spool(stack(parts, columns));
}

}  // namespace

std::optional<JoinGraph> JoinGraph::of(const PlanRef& plan) {
  if (!is_free_join(plan) || std::ranges::none_of(inputs(*plan), leads_to_join)) return std::nullopt;
  JoinGraph graph{plan};
  graph.outputs = gather(plan, graph);
  // A part that the query reads twice has the same columns each time, below the projections that tell them apart.
  ColumnSet seen;
  for (const PlanRef& leaf : graph.leaves) {
    if (!std::ranges::all_of(leaf->columns, [&](const Column& column) { return seen.insert(column.id).second; }))
      return std::nullopt;
  }
  return graph.leaves.size() <= kMostLeaves ? std::optional(std::move(graph)) : std::nullopt;
}

PlanRef JoinGraph::over(const std::vector<PlanRef>& others) const {
  auto next = others.begin();
  return with_leaves(root, next);
}

PlanRef JoinGraph::change(const std::vector<Delta>& deltas, const Column& sign, const RowsOfScan& rows_of) const {
  Assignments result;
  for (const Column& column : root->columns) result.push_back({column, outputs.at(column.id)});
  result.push_back({sign, ref(sign)});
  const JoinOrder order(*this, rows_of);
  std::vector<PlanRef> terms;
  for (std::size_t first = 0; first < leaves.size(); ++first) {
    if (deltas[first].unchanged()) continue;
    const std::vector<JoinStep> steps = order.from(first);
    PlanRef rows = extend(deltas[first].change, {{sign, ref(deltas[first].sign)}});
    for (auto step = steps.begin(); step != steps.end(); ++step) {
      ColumnSet needed;
      for (const Assignment& each : result) needed.merge(columns_read(each.expr));
      for (auto later = step + 1; later != steps.end(); ++later) needed.merge(columns_read(later->on));
      Columns columns = merge(rows->columns, leaves[step->leaf]->columns);
      std::erase_if(columns, [&](const Column& column) { return !needed.contains(column.id); });
      rows = joined_with(rows, sign, deltas[step->leaf], step->on, step->leaf > first, columns);
    }
    terms.push_back(project(rows, result));
  }
  return spool(stack(terms, merge(root->columns, {sign})));
}

}  // namespace firn::delta
