#include "runtime/operators/morsels.h"

#include <algorithm>
#include <atomic>
#include <span>

#include "plan/build.h"
#include "plan/statistics.h"
#include "plan/traverse.h"
#include "runtime/operators/operators.h"

namespace firn::runtime {

using namespace plan;

namespace {

constexpr std::size_t kRowsOfMorsel = 4096;
constexpr std::size_t kFewestMorsels = 4;
constexpr std::size_t kLeastRowsOfGroup = 3;

/// Returns the source's columns on which the pipeline's result depends, or which a projection passes on.
Columns columns_needed(std::span<const Plan* const> pipeline) {
  ColumnSet read = ids_of(std::get<Aggregate>(pipeline.back()->node).keys);
  for (const Plan* node : pipeline) {
    for (const ExprRef& expr : expressions(*node)) read.merge(columns_read(expr));
  }
  Columns columns = inputs(*pipeline.front()).front()->columns;
  std::erase_if(columns, [&](const Column& column) { return !read.contains(column.id); });
  return columns;
}

/// Returns the aggregation that combines the results of another over parts of its input.
Plan combining(const Plan& partial) {
  Plan total = partial;
  auto& node = std::get<Aggregate>(total.node);
  auto column = partial.columns.begin() + std::ssize(node.keys);
  for (AggregateCall& call : node.calls) {
    if (call.function == AggregateFunction::Count) call.function = AggregateFunction::Sum;
    if (is_moments(call)) call.function = AggregateFunction::MomentsOfMoments;
    call.args = {ref(*column++)};
  }
  return total;
}

}  // namespace

std::optional<RowSet> aggregate_by_morsels(std::span<const Plan* const> pipeline, const RowSet& source,
                                           Workspace& workspace) {
  std::vector<RowSet> results((source.rows() + kRowsOfMorsel - 1) / kRowsOfMorsel);
  if (results.size() < kFewestMorsels) return std::nullopt;
  const Plan& aggregation = *pipeline.back();
  if (std::ranges::any_of(std::get<Aggregate>(aggregation.node).calls, is_percentile)) return std::nullopt;
  const Columns columns = columns_needed(pipeline);
  const auto run = [&](std::size_t morsel, Workspace& own) {
    const std::size_t begin = morsel * kRowsOfMorsel;
    std::vector rows{source.slice(columns, begin, std::min(begin + kRowsOfMorsel, source.rows()))};
    for (const Plan* node : pipeline) rows.front() = run_node(*node, rows, kRowsOfMorsel, own);
    results[morsel] = RowSet(rows.front().block(aggregation.columns), aggregation.columns);
  };
  source.settle(columns);
  run(0, workspace);
  if (results.front().rows() * kLeastRowsOfGroup > kRowsOfMorsel) return std::nullopt;

  std::atomic<std::size_t> next{1};
  const auto run_rest = [&](Workspace& own) {
    for (std::size_t morsel = next++; morsel < results.size(); morsel = next++) run(morsel, own);
  };
  Workspace second{StringArena(workspace.arena.room()), workspace.counters};
  run_both([&] { run_rest(workspace); }, [&] { run_rest(second); });
  workspace.arena.adopt(std::move(second.arena));
  return run_aggregate(combining(aggregation), RowSet::stack(results, aggregation.columns), workspace);
}

}  // namespace firn::runtime
