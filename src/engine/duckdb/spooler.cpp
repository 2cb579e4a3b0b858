#include "engine/duckdb/spooler.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/join.h"
#include "engine/duckdb/scalar/scalar.h"
#include "plan/build.h"

namespace firn::engine::duck {

using namespace plan;

namespace {

using Sources = std::vector<std::pair<PlanRef, ColumnId>>;

/// Adds the spools' columns that hold all of a column's values. Returns false if some come from elsewhere.
bool trace(const PlanRef& plan, ColumnId column, Sources& sources) {
  const auto position = std::ranges::find(plan->columns, column, &Column::id) - plan->columns.begin();
  if (position == std::ssize(plan->columns)) return false;
  if (const auto* node = plan->as<Filter>()) return trace(node->input, column, sources);
  if (const auto* node = plan->as<UnionAll>()) {
    return std::ranges::all_of(node->inputs,
                               [&](const PlanRef& in) { return trace(in, in->columns[position].id, sources); });
  }
  if (const auto* node = plan->as<Project>()) {
    const auto* source = node->exprs[position]->as<ColumnRef>();
    return source != nullptr && trace(node->input, source->id, sources);
  }
  if (plan->as<Spool>() != nullptr) sources.emplace_back(plan, column);
  return plan->as<Spool>() != nullptr;
}

}  // namespace

Spooler::Spooler(Connection& connection, Scans& scans)
    : connection_(connection), scans_(scans), rewrite_([this](const PlanRef& node) { return step(node); }) {}

PlanRef Spooler::step(const PlanRef& node) {
  if (node->as<Spool>() != nullptr) return names_.contains(node) ? node : fill(node);
  if (node->as<Scan>() != nullptr) return scans_.print(node) ? node : empty(node->columns);
  if (const auto* join = node->as<Join>(); join != nullptr && join->kind == JoinKind::Semi) return tighten(node, *join);
  return node;
}

PlanRef Spooler::offer(RowBlock rows, const Columns& columns) {
  if (rows.rows == 0) return empty(columns);
  PlanRef held = make(Spool{empty(columns)}, columns);
  sizes_[held] = static_cast<std::int64_t>(rows.rows);
  for (std::size_t i = 0; i < columns.size(); ++i) has_null_[{held, columns[i].id}] = rows.columns[i]->has_null();
  names_[held] = offers_.emplace_back(Offer{std::move(rows), columns}).item();
  return held;
}

PlanRef Spooler::fill(const PlanRef& spool) {
  const std::string select = print(spool->as<Spool>()->input);
  const std::string& name = names_[spool] = fmt::format("s{}", names_.size());
  const std::int64_t rows = sizes_[spool] = connection_.number(fmt::format("CREATE TEMP TABLE {} AS {}", name, select));
  return rows == 0 ? empty(spool->columns) : spool;
}

// A null-safe comparison prunes no scan, and is needed only when a key that is looked up is NULL.
PlanRef Spooler::tighten(const PlanRef& node, const Join& join) {
  Exprs parts = conjuncts(join.on);
  std::map<ExprRef*, Sources> keys;
  std::map<PlanRef, ColumnSet> unknown;
  for (ExprRef& part : parts) {
    const Call* same = part->call_of(Function::Same);
    const auto* key = same != nullptr ? same->args[1]->as<ColumnRef>() : nullptr;
    Sources sources;
    if (key == nullptr || !trace(join.right, key->id, sources)) continue;
    for (const auto& source : sources) {
      if (!has_null_.contains(source)) unknown[source.first].insert(source.second);
    }
    keys[&part] = std::move(sources);
  }
  if (keys.empty()) return node;
  for (const auto& [spool, columns] : unknown) look_for_nulls(spool, columns);
  for (const auto& [part, sources] : keys) {
    if (std::ranges::any_of(sources, [&](const auto& source) { return has_null_.at(source); })) continue;
    *part = compare(Function::Equal, children(**part)[0], children(**part)[1]);
  }
  return join_like(*node, join.left, join.right, all_of(parts));
}

void Spooler::look_for_nulls(const PlanRef& spool, const ColumnSet& columns) {
  const std::string list =
      join_text(columns, ",", [](ColumnId id) { return fmt::format("count({})", print_column(id)); });
  const auto counts = connection_.numbers(fmt::format("SELECT {} FROM {}", list, table_of(spool)), columns.size());
  auto count = counts.begin();
  for (const ColumnId column : columns) has_null_[{spool, column}] = *count++ < rows_in(spool);
}

}  // namespace firn::engine::duck
