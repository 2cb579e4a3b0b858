#include "engine/trino/placement.h"

#include <algorithm>
#include <ranges>

#include "columns/column_batch.h"
#include "delta/clock.h"
#include "engine/trino/lowering.h"
#include "engine/trino/printer.h"
#include "plan/build.h"
#include "plan/variables.h"

namespace firn::engine::trino {

using namespace plan;

namespace {

constexpr std::int64_t kMostGeneratedHere = 10'000;
/// Up to about these sizes, rows reach the cluster sooner in a statement's text than in a file.
constexpr std::int64_t kMostRowsAsText = 2'000;
constexpr std::size_t kMostBytesAsText = 50'000;
constexpr std::size_t kMostCellsInline = 2'000;
/// Each join or aggregate is about one of Trino's stages, and by default it takes 150.
constexpr std::int64_t kMostStages = 24;

bool is_literal(const ExprRef& expr) { return expr->as<Literal>() != nullptr; }

bool is_few_literals(const Plan& plan) {
  if (plan.as<Values>() == nullptr) return false;
  const Exprs cells = expressions(plan);
  return cells.size() <= kMostCellsInline && std::ranges::all_of(cells, is_literal);
}

/// Whether the node reads rows that only the cluster can.
bool is_on_cluster(const Plan& node) {
  return node.as<Scan>() != nullptr || (node.as<FileScan>() != nullptr && node.as<FileScan>()->source.lake);
}

PlanRef stand_in(const PlanRef& plan) { return make(Scan{}, plan->columns); }

void print_for_nothing(const PlanRef& plan, Engine& local) {
  const PlanRef flat = Rewriter([](const PlanRef& node) {
    if (node->as<Recursive>() != nullptr) return union_all(inputs(*node), node->columns);
    return node->as<Recurrence>() != nullptr || node->as<FileScan>() != nullptr ? stand_in(node) : node;
  })(plan);
  print_plan(lower(fold_constants(flat, local)), {}, hoist_order(flat).order,
             [](const Scan&, const Columns&) { return Sql(); });
}

bool is_constant_call(const ExprRef& expr) {
  const auto varies = [](const Expr& part) {
    return part.as<ColumnRef>() != nullptr || part.as<Subquery>() != nullptr || part.call_of(Function::Fail) != nullptr;
  };
  return expr->as<Call>() != nullptr && !contains(expr, varies) && !is_volatile(expr) && !has_free_variable(expr);
}

Exprs evaluated(const Exprs& exprs, Engine& local) {
  Assignments all;
  std::ranges::transform(exprs, std::back_inserter(all), assign);
  Exprs results;
  try {
    const std::vector<Row> rows = fetch_all(local, project(single_row(), all));
    for (const Value& value : rows.at(0)) results.push_back(literal(value, exprs[results.size()]->type));
  } catch (const Error& error) {
    if (error.code() == errc::kResource) throw;
    if (exprs.size() == 1) return {fail(error.code(), text(error.what()), exprs.front()->type)};
    for (const ExprRef& expr : exprs) results.push_back(evaluated({expr}, local).front());
  }
  return results;
}

/// Whether the part can be computed by itself, outside any recursion or subquery.
bool is_whole(const PlanRef& part) {
  std::set<std::int64_t> open;
  for_each_node(part, [&](const PlanRef& node) {
    if (const auto* use = node->as<Recurrence>()) open.insert(use->id);
    if (const auto* recursive = node->as<Recursive>()) open.erase(recursive->id);
  });
  return open.empty() && outer_columns(part).empty();
}

/// Whether the same input can give other rows another time. The order in which Trino meets rows decides how floats
/// round.
bool may_vary(const Plan& plan) {
  const auto rounds = [](const AggregateCall& call) {
    return call.type.kind == TypeKind::Float && call.function != AggregateFunction::Min &&
           call.function != AggregateFunction::Max;
  };
  if (const auto* node = plan.as<Aggregate>()) return std::ranges::any_of(node->calls, rounds);
  if (const auto* node = plan.as<Window>())
    return std::ranges::any_of(
        node->calls, [&](const WindowCall& each) { return rounds(each.call) || depends_on_order(each.call.function); });
  if (const auto* node = plan.as<Limit>()) {
    // It does not matter which rows are taken if all are alike.
    const auto* rows = node->input->as<Project>();
    return rows == nullptr || !std::ranges::all_of(rows->exprs, is_literal);
  }
  return std::ranges::any_of(expressions(plan), [](const ExprRef& expr) { return is_volatile(expr); });
}

/// A lookup takes one stage for its distinct keys, and one for the join.
std::int64_t stages_of(const Plan& node) {
  if (const auto* pairs = node.as<Join>()) return pairs->kind == JoinKind::Semi ? 2 : 1;
  return node.as<Aggregate>() != nullptr || node.as<Window>() != nullptr ? 1 : 0;
}

std::vector<PlanRef> parts_below(const Plan& node) {
  std::vector<PlanRef> below = inputs(node);
  for (const ExprRef& expr : expressions(node))
    map_subqueries(expr, [&](const PlanRef& inner) { return below.emplace_back(inner); });
  return below;
}

}  // namespace

bool reads_table(const PlanRef& plan) { return any_node(plan, is_on_cluster); }

bool has_many_rows(const PlanRef& local_plan) {
  return any_node(local_plan, [](const Plan& node) {
    if (const auto* series = node.as<Series>()) return series->count > kMostRowsAsText;
    if (const auto* values = node.as<Values>()) return std::ssize(values->rows) > kMostRowsAsText;
    const auto* scan = node.as<FileScan>();
    if (scan == nullptr) return node.as<Scan>() != nullptr;
    const std::shared_ptr<const Feed>& feed = scan->source.feed;
    return !feed || !feed->batch || feed->batch->bytes() > kMostBytesAsText;
  });
}

bool is_local(const PlanRef& plan, Engine& local) {
  if (reads_table(plan)) return false;
  const auto is_long = [](const Plan& node) {
    return node.as<Series>() != nullptr && node.as<Series>()->count > kMostGeneratedHere;
  };
  if (!any_node(plan, is_long) || any_node(plan, [](const Plan& node) { return node.as<FileScan>() != nullptr; }))
    return true;
  try {
    print_for_nothing(plan, local);
    return false;
  } catch (const Error&) {
    return true;
  }
}

PlanRef map_local_parts(const PlanRef& plan, Engine& local, const PlanMap& replace) {
  std::set<PlanRef> bound_to_cluster;
  for_each_node(plan, [&](const PlanRef& node) {
    const auto is_bound = [&](const PlanRef& part) { return bound_to_cluster.contains(part); };
    if (is_on_cluster(*node) || std::ranges::any_of(parts_below(*node), is_bound)) bound_to_cluster.insert(node);
  });
  std::map<PlanRef, PlanRef> done;
  const PlanMap visit = [&](const PlanRef& node) {
    if (const auto known = done.find(node); known != done.end()) return known->second;
    if (is_few_literals(*node)) return node;
    if (!bound_to_cluster.contains(node) && is_whole(node) && is_local(node, local)) return done[node] = replace(node);
    return done[node] = map_expressions(map_inputs(node, visit),
                                        [&](const ExprRef& expr) { return map_subqueries(expr, visit); });
  };
  return visit(plan);
}

PlanRef fold_constants(const PlanRef& plan, Engine& local) {
  Exprs constants;
  for_each_node(plan, [&](const PlanRef& node) {
    for (const ExprRef& expr : expressions(*node))
      substitute(expr,
                 [&](const ExprRef& part) { return is_constant_call(part) ? constants.emplace_back(part) : nullptr; });
  });
  if (constants.empty()) return plan;
  std::map<ExprRef, ExprRef> values;
  for (auto constant = constants.begin(); const ExprRef& value : evaluated(constants, local))
    values[*constant++] = value;
  const auto value_of = [&](const ExprRef& part) { return values.contains(part) ? values[part] : nullptr; };
  return Rewriter([&](const PlanRef& node) {
    return map_expressions(node, [&](const ExprRef& expr) { return substitute(expr, value_of); });
  })(plan);
}

void check_printable(const PlanRef& plan, Engine& local) {
  const Instant now = SystemClock().now();
  const PlanRef timed = Rewriter([&](const PlanRef& node) {
    return map_expressions(node, [&](const ExprRef& expr) { return delta::at_time(expr, now); });
  })(plan);
  print_for_nothing(map_local_parts(timed, local, stand_in), local);
}

std::set<PlanRef> parts_to_keep(const PlanRef& plan) {
  std::vector<PlanRef> nodes;
  for_each_node(plan, [&](const PlanRef& node) { nodes.push_back(node); });
  // Readers are visited before what they read. A spool counts as one reader, since if it has several it is either kept
  // or cheap and steady.
  std::map<PlanRef, std::int64_t> readers{{plan, 1}};
  for (const PlanRef& node : std::views::reverse(nodes)) {
    for (const PlanRef& part : parts_below(*node))
      readers[part] = std::min(kMostStages, readers[part] + (node->as<Spool>() != nullptr ? 1 : readers[node]));
  }
  std::set<PlanRef> kept;
  std::set<PlanRef> unsteady;
  std::map<PlanRef, std::int64_t> stages;
  for (const PlanRef& node : nodes) {
    std::int64_t count = stages_of(*node);
    bool varies = may_vary(*node);
    for (const PlanRef& part : parts_below(*node)) {
      if (kept.contains(part)) continue;
      count += stages[part];
      varies = varies || unsteady.contains(part);
    }
    stages[node] = count;
    if (varies) unsteady.insert(node);
    // A later plan of the same transaction may read a spool again.
    const bool is_spool = node->as<Spool>() != nullptr;
    const bool is_costly = count > kMostStages || count * (readers[node] - 1) > 1;
    if (((varies && (is_spool || readers[node] > 1)) || (is_spool && is_costly)) && is_whole(node)) kept.insert(node);
  }
  return kept;
}

}  // namespace firn::engine::trino
