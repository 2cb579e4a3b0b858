#include "runtime/operators/operators.h"

#include <algorithm>

#include "plan/fed_rows.h"
#include "runtime/operators/casts.h"

namespace firn::runtime {

using namespace plan;

namespace {

/// Sets a column from one of another row set, which may have another scale, or no type at all.
void pass(RowSet& to, const Column& column, const RowSet& from, const Column& source) {
  if (source.type.kind == column.type.kind && source.type.scale == column.type.scale) {
    to.add(column.id, from, source.id);
  } else {
    to.add(column.id, conformed(from[source.id], source.type, column.type));
  }
}

RowSet projected(const Exprs& exprs, const Columns& columns, const RowSet& input, Workspace& workspace) {
  RowSet result(input.rows(), columns.size());
  for (std::size_t i = 0; i < exprs.size(); ++i) {
    if (const auto* source = exprs[i]->as<ColumnRef>()) {
      pass(result, columns[i], input, {source->id, exprs[i]->type});
    } else {
      result.add(columns[i].id, conformed(evaluate(exprs[i], input, workspace), exprs[i]->type, columns[i].type));
    }
  }
  return result;
}

RowSet listed(const Values& node, const Columns& columns, Workspace& workspace) {
  const RowSet one_row(1);
  RowSet result(node.rows.size(), columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Type& type = columns[i].type;
    ColumnVector values = blank(type, 0);
    for (const Exprs& row : node.rows) {
      const auto* literal = row[i]->as<Literal>();
      if (literal != nullptr && row[i]->type.kind == type.kind && row[i]->type.scale == type.scale) {
        values.add(literal->value, workspace.arena);
      } else {
        values.append(*conformed(evaluate(row[i], one_row, workspace), row[i]->type, type));
      }
    }
    result.add(columns[i].id, share(std::move(values)));
  }
  return result;
}

RowSet shared_rows(const std::shared_ptr<const ColumnBatch>& batch, const Columns& columns) {
  RowBlock block{batch->rows()};
  for (const ColumnVector& column : batch->columns) block.columns.emplace_back(batch, &column);
  return {block, columns};
}

RowSet united(const Plan& plan, const std::vector<RowSet>& inputs) {
  std::vector<RowSet> parts;
  for (std::size_t branch = 0; branch < inputs.size(); ++branch) {
    if (inputs[branch].rows() == 0) continue;
    const Columns& own = std::get<UnionAll>(plan.node).inputs[branch]->columns;
    RowSet& part = parts.emplace_back(inputs[branch].rows(), own.size());
    for (std::size_t i = 0; i < own.size(); ++i) pass(part, plan.columns[i], inputs[branch], own[i]);
  }
  return parts.size() == 1 ? std::move(parts.front()) : RowSet::stack(parts, plan.columns);
}

}  // namespace

bool can_run(const Plan& plan) {
  if (const auto* node = plan.as<Filter>()) return can_evaluate(node->predicate);
  if (const auto* node = plan.as<Project>()) return std::ranges::all_of(node->exprs, can_evaluate);
  if (const auto* node = plan.as<Join>()) return can_evaluate(node->on);
  if (const auto* node = plan.as<Aggregate>()) return std::ranges::all_of(node->calls, can_aggregate);
  if (const auto* node = plan.as<Window>()) return std::ranges::all_of(node->calls, can_run_window);
  if (const auto* node = plan.as<Values>()) {
    return std::ranges::all_of(node->rows, [](const Exprs& row) { return std::ranges::all_of(row, can_evaluate); });
  }
  return plan.as<UnionAll>() != nullptr || plan.as<Barrier>() != nullptr || plan.as<Spool>() != nullptr ||
         plan.as<Limit>() != nullptr || plan.as<Sort>() != nullptr || plan.as<Flatten>() != nullptr ||
         batch_of(plan) != nullptr;
}

RowSet run_node(const Plan& plan, const std::vector<RowSet>& inputs, std::size_t most_rows, Workspace& workspace) {
  if (const auto* node = plan.as<Project>()) return projected(node->exprs, plan.columns, inputs[0], workspace);
  if (const auto* node = plan.as<Filter>()) return inputs[0].pick(rows_where(node->predicate, inputs[0], workspace));
  if (plan.as<UnionAll>() != nullptr) return united(plan, inputs);
  if (plan.as<Aggregate>() != nullptr) return run_aggregate(plan, inputs[0], workspace);
  if (plan.as<Window>() != nullptr) return run_window(plan, inputs[0], workspace);
  if (const auto* node = plan.as<Limit>()) return run_limit(*node, inputs[0], workspace.arena);
  if (const auto* node = plan.as<Sort>()) return run_limit({.order = node->order}, inputs[0], workspace.arena);
  if (plan.as<Flatten>() != nullptr) return run_flatten(plan, inputs[0], most_rows, workspace.arena);
  if (const auto* node = plan.as<Values>()) return listed(*node, plan.columns, workspace);
  if (const auto batch = batch_of(plan)) return shared_rows(batch, plan.columns);
  return inputs.at(0);
}

}  // namespace firn::runtime
