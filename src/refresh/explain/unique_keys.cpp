#include "refresh/explain/unique_keys.h"

#include <algorithm>

#include "bind/definition.h"
#include "bind/from/instants.h"
#include "plan/build.h"
#include "plan/traverse.h"
#include "refresh/graph.h"

namespace firn::refresh {

using namespace plan;

namespace {

using UniqueKeys = std::vector<ColumnSet>;

UniqueKeys keys_of(const catalog::Catalog& catalog, const PlanRef& rows);

/// Returns the keys whose columns all have a counterpart, in terms of those counterparts.
UniqueKeys translated(const UniqueKeys& keys, const std::map<ColumnId, ColumnId>& counterparts) {
  UniqueKeys found;
  for (const ColumnSet& key : keys) {
    if (!std::ranges::all_of(key, [&](ColumnId id) { return counterparts.contains(id); })) continue;
    ColumnSet& renamed = found.emplace_back();
    for (const ColumnId id : key) renamed.insert(counterparts.at(id));
  }
  return found;
}

/// A frozen row stays beside a newer one with the same key, so the keys of the query do not hold for such a table.
bool holds_only_its_query(const catalog::Relation& table) {
  return !table.is_custom_incremental() && table.dynamic().frozen_where.empty();
}

UniqueKeys keys_of_scan(const catalog::Catalog& catalog, const Scan& scan, const Columns& columns) {
  const catalog::Relation& table = *catalog.get<catalog::Relation>(scan.table);
  const bool is_dynamic = table.kind() == catalog::RelationKind::DynamicTable && !table.is_custom_incremental();
  const PlanRef query = is_dynamic ? bind::bind_definition(catalog, table).plan : nullptr;
  UniqueKeys keys = is_dynamic && holds_only_its_query(table) ? keys_of(catalog, query) : UniqueKeys{};
  std::map<FieldId, ColumnId> stand_ins;
  std::map<ColumnId, ColumnId> counterparts;
  for (std::size_t i = 0; i < table.fields.size(); ++i) {
    const FieldId field = table.fields[i].id;
    stand_ins[field] = query && i < query->columns.size() ? query->columns[i].id : Column::fresh({}).id;
    if (const auto read = std::ranges::find(scan.fields, field); read != scan.fields.end())
      counterparts[stand_ins[field]] = columns[read - scan.fields.begin()].id;
  }
  for (const catalog::Key& key : table.keys) {
    if (key.kind != catalog::Key::Kind::Primary || !key.rely) continue;
    ColumnSet& declared = keys.emplace_back();
    for (const FieldId field : key.fields) declared.insert(stand_ins.at(field));
  }
  return translated(keys, counterparts);
}

/// Returns the column that a partition key stands for, if bind::as_key made the key from it, and otherwise the key.
ColumnId keyed_column(const PlanRef& rows, const Column& key) {
  const auto* node = rows->as<Project>();
  if (node == nullptr) return key.id;
  const ExprRef& made = node->exprs[std::ranges::find(rows->columns, key.id, &Column::id) - rows->columns.begin()];
  for (std::size_t i = 0; i < node->exprs.size(); ++i) {
    if (bind::may_have_offset(node->exprs[i]->type) && equal(made, bind::as_key(node->exprs[i])))
      return rows->columns[i].id;
  }
  return key.id;
}

/// Returns the column that an expression passes on: itself, or the VARIANT key of a group that bind::shown_key shows.
const ColumnRef* passed_on(const ExprRef& expr) {
  const Call* choice = expr->type.is_semi_structured() ? expr->call_of(Function::Coalesce) : nullptr;
  return (choice != nullptr ? choice->args.back() : expr)->as<ColumnRef>();
}

/// If `column` is a ROW_NUMBER, returns its partition in terms of the columns of `rows`.
UniqueKeys partition_numbered_by(const PlanRef& rows, ColumnId column) {
  if (const auto* node = rows->as<Project>()) {
    std::map<ColumnId, ColumnId> counterparts;
    std::optional<ColumnId> source;
    for (std::size_t i = 0; i < node->exprs.size(); ++i) {
      const auto* read = node->exprs[i]->as<ColumnRef>();
      if (read != nullptr) counterparts[read->id] = rows->columns[i].id;
      if (read != nullptr && rows->columns[i].id == column) source = read->id;
    }
    return source ? translated(partition_numbered_by(node->input, *source), counterparts) : UniqueKeys{};
  }
  const auto* node = rows->as<Window>();
  if (node == nullptr) return {};
  const Columns results = last_columns(rows, node->calls.size());
  const auto result = std::ranges::find(results, column, &Column::id);
  if (result == results.end()) return partition_numbered_by(node->input, column);
  const bool numbers = node->calls[result - results.begin()].call.function == AggregateFunction::RowNumber;
  if (!numbers) return {};
  ColumnSet partition;
  for (const Column& key : node->partition) partition.insert(keyed_column(node->input, key));
  return {partition};
}

UniqueKeys keys_of_filter(const catalog::Catalog& catalog, const Filter& node) {
  UniqueKeys keys = keys_of(catalog, node.input);
  const auto is_one = [](const ExprRef& expr) {
    return expr->as<Literal>() != nullptr && expr->as<Literal>()->value == Value(Int128{1});
  };
  for (const ExprRef& condition : conjuncts(node.predicate)) {
    const Call* test = condition->call_of(Function::Equal);
    if (test == nullptr || std::ranges::none_of(test->args, is_one)) continue;
    if (const auto* column = test->args[is_one(test->args[0]) ? 1 : 0]->as<ColumnRef>())
      std::ranges::copy(partition_numbered_by(node.input, column->id), std::back_inserter(keys));
  }
  return keys;
}

/// EXCEPT and INTERSECT are bound as a count of the constants that mark each branch of a union. They have no GROUP BY.
bool compares_sets(const Aggregate& node) {
  const auto* extended = node.input->as<Project>();
  const PlanRef& rows = extended != nullptr ? extended->input : node.input;
  const auto* all = rows->as<UnionAll>();
  const auto* first = all != nullptr ? all->inputs.front()->as<Project>() : nullptr;
  const auto counts_mark = [&](const AggregateCall& call) {
    return call.function == AggregateFunction::Count &&
           std::ranges::equal(call.args, Exprs{ref(rows->columns.back())}, equal);
  };
  return first != nullptr && first->exprs.back()->as<Literal>() != nullptr &&
         rows->columns.back().type.kind == TypeKind::Boolean && std::ranges::any_of(node.calls, counts_mark);
}

UniqueKeys keys_of(const catalog::Catalog& catalog, const PlanRef& rows) {
  if (const auto* node = rows->as<Scan>()) return keys_of_scan(catalog, *node, rows->columns);
  if (const auto* node = rows->as<Filter>()) return keys_of_filter(catalog, *node);
  if (const auto* node = rows->as<Aggregate>())
    return node->keys.empty() || compares_sets(*node) ? UniqueKeys{} : UniqueKeys{ids_of(node->keys)};
  std::map<ColumnId, ColumnId> counterparts;
  if (const auto* node = rows->as<Project>()) {
    for (std::size_t i = 0; i < node->exprs.size(); ++i) {
      if (const auto* read = passed_on(node->exprs[i])) counterparts[read->id] = rows->columns[i].id;
    }
    return translated(keys_of(catalog, node->input), counterparts);
  }
  if (const auto* node = rows->as<Shared>()) {
    for (std::size_t i = 0; i < rows->columns.size(); ++i)
      counterparts[node->definition->columns[i].id] = rows->columns[i].id;
    return translated(keys_of(catalog, node->definition), counterparts);
  }
  const bool keeps_rows = rows->as<Window>() != nullptr || rows->as<Sort>() != nullptr ||
                          rows->as<Limit>() != nullptr || rows->as<Barrier>() != nullptr;
  return keeps_rows ? keys_of(catalog, inputs(*rows).front()) : UniqueKeys{};
}

/// Whether the table and all that it reads compile, so that none is part of a cycle.
bool compiles_throughout(const Graph& graph, ObjectId table, std::set<ObjectId>& seen) {
  const NodeRef node = graph.find(table);
  if (!node || node->error) return false;
  return !seen.insert(table).second || std::ranges::all_of(node->compiled_inputs, [&](const auto& input) {
    return compiles_throughout(graph, input.first, seen);
  });
}

}  // namespace

std::vector<std::vector<std::string>> derived_keys(const Graph& graph, ObjectId table) {
  if (std::set<ObjectId> seen; !compiles_throughout(graph, table, seen)) return {};
  const NodeRef node = graph.find(table);
  if (!holds_only_its_query(node->table)) return {};
  const bind::BoundDefinition& bound = node->bound;
  std::vector<std::vector<std::string>> keys;
  for (ColumnSet key : keys_of(*graph.catalog(), bound.plan)) {
    std::vector<std::string> names;
    for (std::size_t i = 0; i < bound.fields.size(); ++i) {
      if (key.erase(bound.plan->columns[i].id) > 0) names.push_back(bound.fields[i].name);
    }
    if (!names.empty() && std::ranges::find(keys, names) == keys.end()) keys.push_back(std::move(names));
  }
  return keys;
}

bool has_derived_key(const catalog::Catalog& catalog, const catalog::Relation& table) {
  const auto is_relied_on = [](const catalog::Key& key) { return key.kind == catalog::Key::Kind::Primary && key.rely; };
  return std::ranges::any_of(table.keys, is_relied_on) ||
         !keys_of(catalog, bind::bind_definition(catalog, table).plan).empty();
}

}  // namespace firn::refresh
