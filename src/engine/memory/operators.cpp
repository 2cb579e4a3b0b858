#include "engine/memory/operators.h"

#include <algorithm>

#include "engine/memory/evaluate.h"

namespace firn::engine::memory {

using namespace plan;

namespace {

/// Sets a column from one of another row set, which may have another scale, or no type at all.
void pass(RowSet& to, const Column& column, const RowSet& from, const Column& source) {
  if (source.type.kind == column.type.kind && source.type.scale == column.type.scale) {
    to.set(column.id, from, source.id);
  } else {
    to.set(column.id, conformed(from[source.id], source.type, column.type));
  }
}

RowSet projected(const Exprs& exprs, const Columns& columns, const RowSet& input) {
  RowSet result(input.rows());
  for (std::size_t i = 0; i < exprs.size(); ++i) {
    if (const auto* source = exprs[i]->as<ColumnRef>()) {
      pass(result, columns[i], input, {source->id, exprs[i]->type});
    } else {
      result.set(columns[i].id, conformed(evaluate(exprs[i], input), exprs[i]->type, columns[i].type));
    }
  }
  return result;
}

}  // namespace

bool can_run(const Plan& plan) {
  if (const auto* node = plan.as<Filter>()) return can_evaluate(node->predicate);
  if (const auto* node = plan.as<Project>()) return std::ranges::all_of(node->exprs, can_evaluate);
  if (const auto* node = plan.as<Join>()) return node->kind != JoinKind::AsOf && can_evaluate(node->on);
  if (const auto* node = plan.as<Aggregate>()) return std::ranges::all_of(node->calls, can_aggregate);
  if (const auto* node = plan.as<Window>()) return std::ranges::all_of(node->calls, can_rank);
  if (const auto* node = plan.as<Limit>()) return can_order(node->order);
  if (const auto* node = plan.as<Values>()) {
    return std::ranges::all_of(node->rows, [](const Exprs& row) { return std::ranges::all_of(row, can_evaluate); });
  }
  return plan.as<UnionAll>() != nullptr || plan.as<Barrier>() != nullptr;
}

RowSet run_node(const Plan& plan, const std::vector<RowSet>& inputs, std::size_t most_pairs) {
  if (const auto* node = plan.as<Filter>()) return inputs[0].pick(rows_where(node->predicate, inputs[0]));
  if (const auto* node = plan.as<Project>()) return projected(node->exprs, plan.columns, inputs[0]);
  if (plan.as<Join>() != nullptr) return run_join(plan, inputs[0], inputs[1], most_pairs);
  if (plan.as<Aggregate>() != nullptr) return run_aggregate(plan, inputs[0]);
  if (plan.as<Window>() != nullptr) return run_window(plan, inputs[0]);
  if (const auto* node = plan.as<Limit>()) return run_limit(*node, inputs[0]);
  if (plan.as<Barrier>() != nullptr) return inputs[0];
  std::vector<RowSet> parts;
  if (const auto* node = plan.as<Values>()) {
    for (const Exprs& row : node->rows) parts.push_back(projected(row, plan.columns, RowSet(1)));
  }
  for (std::size_t branch = 0; branch < inputs.size(); ++branch) {
    const Columns& own = std::get<UnionAll>(plan.node).inputs[branch]->columns;
    RowSet& part = parts.emplace_back(inputs[branch].rows());
    for (std::size_t i = 0; i < own.size(); ++i) pass(part, plan.columns[i], inputs[branch], own[i]);
  }
  return RowSet::stack(parts, plan.columns);
}

}  // namespace firn::engine::memory
