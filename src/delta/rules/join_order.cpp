// Each step takes the leaf that is expected to match the fewest rows. The guesses need only the tables' sizes: of the
// tables that share a key, the smallest is taken to have each value once.
#include "delta/rules/join_order.h"

#include <algorithm>
#include <tuple>

namespace firn::delta {

using namespace plan;

namespace {

constexpr double kShareOfEquality = 0.1;
constexpr double kShareOfOtherTest = 0.4;

std::optional<Column> plain_column(const ExprRef& expr) {
  const ExprRef value = without_widening(expr);
  return value->as<ColumnRef>() != nullptr ? std::optional(column_of(value)) : std::nullopt;
}

auto is_among(const ColumnSet& ids) {
  return [&ids](const Column& column) { return ids.contains(column.id); };
}

}  // namespace

JoinOrder::Size JoinOrder::size_of(const PlanRef& plan, const RowsOfScan& rows_of) {
  if (const auto* scan = plan->as<Scan>()) return {std::max(1.0, static_cast<double>(rows_of(*scan)))};
  if (const auto* node = plan->as<Values>()) return {std::max(1.0, static_cast<double>(node->rows.size()))};
  Size size;
  for (const PlanRef& input : inputs(*plan)) {
    const Size below = size_of(input, rows_of);
    if (below.rows >= size.rows) size = below;
  }
  const auto* node = plan->as<Filter>();
  for (const ExprRef& test : node != nullptr ? conjuncts(node->predicate) : Exprs{})
    size.share *= test->call_of(Function::Equal) != nullptr ? kShareOfEquality : kShareOfOtherTest;
  return size;
}

JoinOrder::JoinOrder(const JoinGraph& graph, const RowsOfScan& rows_of) : graph_(graph) {
  for (const PlanRef& leaf : graph.leaves) {
    columns_.push_back(ids_of(leaf->columns));
    sizes_.push_back(size_of(leaf, rows_of));
  }
  for (const ExprRef& condition : graph.conditions) {
    const Call* equality = condition->call_of(Function::Equal);
    if (equality == nullptr) continue;
    const std::optional<Column> first = plain_column(equality->args[0]);
    const std::optional<Column> second = plain_column(equality->args[1]);
    if (first && second && first->type.kind == second->type.kind) equate(*first, *second);
  }
  for (Class& each : classes_) {
    for (std::size_t leaf = 0; leaf < sizes_.size(); ++leaf) {
      if (std::ranges::any_of(each.columns, is_among(columns_[leaf])) &&
          (each.values == 0 || sizes_[leaf].rows < each.values))
        each.values = sizes_[leaf].rows;
    }
  }
}

void JoinOrder::equate(const Column& first, const Column& second) {
  const ColumnSet both{first.id, second.id};
  Class united{{first, second}};
  std::erase_if(classes_, [&](const Class& each) {
    const bool has_one = std::ranges::any_of(each.columns, is_among(both));
    if (has_one) united.columns = merge(each.columns, united.columns);
    return has_one;
  });
  classes_.push_back(std::move(united));
}

Exprs JoinOrder::links(const ColumnSet& known, std::size_t leaf) const {
  ColumnSet all = known;
  all.insert(columns_[leaf].begin(), columns_[leaf].end());
  Exprs found;
  ColumnSet equated;
  for (const ExprRef& condition : graph_.conditions) {
    if (!reads_only(condition, all) || reads_only(condition, known)) continue;
    found.push_back(condition);
    if (as_equality(condition, known, columns_[leaf])) equated.merge(columns_read(condition));
  }
  for (const Class& each : classes_) {
    const auto own = std::ranges::find_if(each.columns, is_among(columns_[leaf]));
    const auto other = std::ranges::find_if(each.columns, is_among(known));
    if (own != each.columns.end() && other != each.columns.end() && !equated.contains(own->id))
      found.push_back(compare(Function::Equal, ref(*other), ref(*own)));
  }
  return found;
}

double JoinOrder::fan_out(const ColumnSet& known, std::size_t leaf) const {
  const auto [rows, share] = sizes_[leaf];
  double values = 1;
  double passed = share;
  for (const ExprRef& condition : links(known, leaf)) {
    const std::optional<Equality> key = as_equality(condition, columns_[leaf], known);
    if (!key) {
      passed *= kShareOfOtherTest;
      continue;
    }
    const ColumnSet read = columns_read(key->first);
    const auto own = std::ranges::find_if(
        classes_, [&](const Class& each) { return std::ranges::any_of(each.columns, is_among(read)); });
    values *= own != classes_.end() ? own->values : rows;
  }
  return passed * rows / std::min(rows, values);
}

std::vector<JoinStep> JoinOrder::from(std::size_t first) const {
  ColumnSet known = columns_[first];
  std::vector<std::size_t> rest;
  for (std::size_t leaf = 0; leaf < sizes_.size(); ++leaf) {
    if (leaf != first) rest.push_back(leaf);
  }
  std::vector<JoinStep> steps;
  while (!rest.empty()) {
    // The sizes are guesses, and a wrong one costs most in a cross join.
    const auto next = std::ranges::min_element(rest, {}, [&](std::size_t leaf) {
      return std::tuple(links(known, leaf).empty(), fan_out(known, leaf), sizes_[leaf].rows);
    });
    Exprs on = links(known, *next);
    for (const ExprRef& condition : steps.empty() ? graph_.conditions : Exprs{}) {
      if (reads_only(condition, known)) on.push_back(condition);
    }
    steps.push_back({*next, all_of(on)});
    known.insert(columns_[*next].begin(), columns_[*next].end());
    rest.erase(next);
  }
  return steps;
}

}  // namespace firn::delta
