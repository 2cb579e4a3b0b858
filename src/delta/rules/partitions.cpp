// Inserted rows can only push others down. So a partition's new winners are among its stored winners and its inserted
// rows, unless a winner has left or moved; only then are its first rows read again, from an ordered index.
#include "delta/rules/partitions.h"

#include <algorithm>

#include "delta/rules/lookup.h"
#include "delta/rules/windows.h"

namespace firn::delta {

using namespace plan;

namespace {

bool is_ranking(const PlanRef& plan) {
  const auto* node = plan->as<Window>();
  if (node == nullptr || node->calls.size() != 1) return false;
  const AggregateFunction function = node->calls.front().call.function;
  return function == AggregateFunction::RowNumber || function == AggregateFunction::Rank ||
         function == AggregateFunction::DenseRank;
}

bool is_whole(const Type& type) { return type.kind == TypeKind::Number && type.scale == 0; }

bool is_column(const ExprRef& expr, const Column& column) {
  const Call* cast = expr->call_of(Function::Cast);
  return equal(cast != nullptr && is_whole(expr->type) && !can_fail(expr) ? cast->args.front() : expr, ref(column));
}

bool numbers_rows(const Window& node) { return node.calls.front().call.function == AggregateFunction::RowNumber; }

}  // namespace

std::optional<RankBound> rank_bound(const PlanRef& plan, const ExprRef& condition) {
  const auto* test = condition->as<Call>();
  if (!is_ranking(plan) || test == nullptr || test->args.size() != 2) return std::nullopt;
  const bool flipped = is_column(test->args[1], plan->columns.back());
  const std::optional<std::int64_t> bound = whole_number(test->args[flipped ? 0 : 1]);
  if (!bound || !is_column(test->args[flipped ? 1 : 0], plan->columns.back())) return std::nullopt;
  if (test->function == Function::Equal) return RankBound{*bound, *bound == 1};
  if (test->function == (flipped ? Function::GreaterEqual : Function::LessEqual)) return RankBound{*bound, true};
  if (test->function == (flipped ? Function::Greater : Function::Less)) return RankBound{*bound - 1, true};
  return std::nullopt;
}

PlanRef keep_top(const PlanRef& ranked, std::int64_t top) {
  return filter(ranked, compare(Function::LessEqual, ref(ranked->columns.back()), integer(top)));
}

std::optional<std::int64_t> top_of(const PlanRef& plan) {
  const auto* node = plan->as<Filter>();
  const std::optional<RankBound> bound = node != nullptr ? rank_bound(node->input, node->predicate) : std::nullopt;
  return bound && bound->exact ? std::optional(bound->top) : std::nullopt;
}

Columns plan_partitions(RefreshStage& stage, std::optional<std::int64_t> top) {
  const auto& node = std::get<Window>(stage.core->node);
  if (!top && can_revise(node)) return plan_windows(stage);
  if (!top) {
    stage.strategy = Strategy::RecomputePartitions;
    return merge(node.partition, stage.identity);
  }
  stage.strategy = Strategy::KeepTop;
  stage.top = std::max<std::int64_t>(*top, 0);
  // The latest row of a key is one row that is updated, whichever source row it comes from.
  if (*top == 1 && numbers_rows(node)) stage.identity = node.partition;
  return stage.input->columns;
}

PlanRef winners(const RefreshStage& stage, const PlanRef& rows) {
  const auto& node = std::get<Window>(stage.core->node);
  // LIMIT finds the first rows of all without sorting the rest.
  PlanRef contenders =
      node.partition.empty() && numbers_rows(node) ? limit(rows, node.calls.front().order, stage.top) : rows;
  return keep_top(map_inputs(stage.core, [&](const PlanRef& /*input*/) { return contenders; }), stage.top);
}

Revision revise_top(const RefreshStage& stage, const Delta& input, const PlanRef& stored, bool seeks) {
  const auto& node = std::get<Window>(stage.core->node);
  const Columns& columns = stage.input->columns;
  const PlanRef stale = spool(matching(stored, input.change, node.partition));

  Columns standing = merge(input.identity, node.partition);
  for (const SortKey& key : node.calls.front().order) standing = merge(standing, {key.column});
  const PlanRef gone = spool(without(matching(stale, input.half(false), input.identity), input.half(true), standing));

  const PlanRef known = stack({without(stale, input.half(false), input.identity), input.half(true)}, columns);
  // Any number of rows may have the first few dense ranks.
  const WindowCall& rank = node.calls.front();
  const bool is_counted = seeks && (rank.call.function != AggregateFunction::DenseRank || stage.top == 1);
  const Stretch first{.count = integer(stage.top), .with_ties = !numbers_rows(node)};
  const SeekRequest request = is_counted ? SeekRequest::in(rank.order, {first}) : SeekRequest{};
  const PlanRef reread = look_up(input.after, Lookup::by_columns(gone, node.partition, request));
  return {stale, winners(stage, stack({without(known, gone, node.partition), reread}, columns))};
}

}  // namespace firn::delta
