// Ranks, aggregates over whole partitions, ORDER BY and LIMIT.
#include <algorithm>
#include <numeric>
#include <span>

#include "runtime/operators/casts.h"
#include "runtime/operators/groups.h"
#include "runtime/operators/operators.h"

namespace firn::runtime {

using namespace plan;

namespace {

/// Whether one row comes before another.
class Precedes {
 public:
  Precedes(const Ordering& order, const RowSet& row_set, StringArena& arena) : order_(order) {
    for (const SortKey& key : order) keys_.push_back(sortable(row_set[key.column.id], key.column.type, arena));
  }

  bool operator()(std::uint32_t first, std::uint32_t second) const { return compare(first, second, false); }
  /// Breaks a tie by the rows' positions.
  [[nodiscard]] bool or_lies_before(std::uint32_t first, std::uint32_t second) const {
    return compare(first, second, first < second);
  }

 private:
  [[nodiscard]] bool compare(std::uint32_t first, std::uint32_t second, bool if_tied) const {
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      const ColumnVector& key = *keys_[i];
      if (key.is_null(first) != key.is_null(second)) return key.is_null(first) == order_[i].nulls_first;
      const std::weak_ordering sign = std::visit(
          [&](const auto& values) -> std::weak_ordering { return values[first] <=> values[second]; }, key.values);
      if (std::is_neq(sign)) return std::is_gt(sign) == order_[i].descending;
    }
    return if_tied;
  }

  const Ordering& order_;
  std::vector<ColumnVectorRef> keys_;
};

Words ranks(const WindowCall& call, const RowSet& input, Groups::Members partitions, StringArena& arena) {
  const Precedes precedes(call.order, input, arena);
  const AggregateFunction function = call.call.function;
  Words result(input.rows());
  for (std::size_t group = 0; group + 1 < partitions.starts.size(); ++group) {
    const std::span rows(partitions.rows.begin() + partitions.starts[group],
                         partitions.rows.begin() + partitions.starts[group + 1]);
    std::ranges::sort(
        rows, [&](std::uint32_t first, std::uint32_t second) { return precedes.or_lies_before(first, second); });
    std::int64_t rank = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (i == 0 || function == AggregateFunction::RowNumber || precedes(rows[i - 1], rows[i]))
        rank = 1 + (function == AggregateFunction::DenseRank ? rank : static_cast<std::int64_t>(i));
      result[rows[i]] = rank;
    }
  }
  return result;
}

bool is_rank(const WindowCall& call) {
  const AggregateFunction function = call.call.function;
  return function == AggregateFunction::RowNumber || function == AggregateFunction::Rank ||
         function == AggregateFunction::DenseRank;
}

}  // namespace

bool can_run_window(const WindowCall& call) {
  const bool is_whole = call.frame && call.frame->start.edge == Frame::Edge::UnboundedPreceding &&
                        call.frame->end.edge == Frame::Edge::UnboundedFollowing;
  return is_rank(call) || (is_whole && can_aggregate(call.call));
}

RowSet run_window(const Plan& plan, const RowSet& input, Workspace& workspace) {
  const auto& node = std::get<Window>(plan.node);
  const Groups partitions(input.keys(node.partition), input.rows());
  const Rows& of_rows = partitions.of_rows();
  RowSet result = input;
  auto column = plan.columns.end() - std::ssize(node.calls);
  for (const WindowCall& call : node.calls) {
    result.set(
        (column++)->id,
        share(is_rank(call) ? ColumnVector{ranks(call, input, partitions.members(), workspace.arena)}
                            : gather(aggregated(call.call, input, of_rows, partitions.count(), workspace), of_rows)));
  }
  return result;
}

RowSet run_limit(const Limit& limit, const RowSet& input, StringArena& arena) {
  Rows rows(input.rows());
  std::iota(rows.begin(), rows.end(), 0);
  const std::int64_t start = std::min<std::int64_t>(limit.offset, std::ssize(rows));
  const std::int64_t count = std::min<std::int64_t>(limit.count.value_or(std::ssize(rows)), std::ssize(rows) - start);
  const Precedes precedes(limit.order, input, arena);
  const auto in_order = [&](std::uint32_t first, std::uint32_t second) {
    return precedes.or_lies_before(first, second);
  };
  std::ranges::nth_element(rows, rows.begin() + start + count, in_order);
  std::sort(rows.begin(), rows.begin() + start + count, in_order);
  return input.pick(Rows(rows.begin() + start, rows.begin() + start + count));
}

}  // namespace firn::runtime
