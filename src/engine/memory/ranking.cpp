// ROW_NUMBER, RANK, DENSE_RANK and LIMIT.
#include <algorithm>
#include <numeric>
#include <span>

#include "engine/memory/groups.h"
#include "engine/memory/operators.h"

namespace firn::engine::memory {

using namespace plan;

namespace {

/// Whether one row comes before another.
class Precedes {
 public:
  Precedes(const Ordering& order, const RowSet& row_set) : order_(order) {
    for (const SortKey& key : order) keys_.push_back(comparable(row_set[key.column.id], key.column.type));
  }

  bool operator()(std::uint32_t first, std::uint32_t second) const {
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      const ColumnVector& key = *keys_[i];
      if (key.is_null(first) != key.is_null(second)) return key.is_null(first) == order_[i].nulls_first;
      const std::weak_ordering sign = std::visit(
          [&](const auto& values) -> std::weak_ordering { return values[first] <=> values[second]; }, key.values);
      if (std::is_neq(sign)) return std::is_gt(sign) == order_[i].descending;
    }
    return false;
  }

 private:
  const Ordering& order_;
  std::vector<ColumnVectorRef> keys_;
};

Words ranks(const WindowCall& call, const RowSet& input, Groups::Members partitions) {
  const Precedes precedes(call.order, input);
  const AggregateFunction function = call.call.function;
  Words result(input.rows());
  for (std::size_t group = 0; group + 1 < partitions.starts.size(); ++group) {
    const std::span rows(partitions.rows.begin() + partitions.starts[group],
                         partitions.rows.begin() + partitions.starts[group + 1]);
    std::ranges::sort(rows, std::cref(precedes));
    std::int64_t rank = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (i == 0 || function == AggregateFunction::RowNumber || precedes(rows[i - 1], rows[i]))
        rank = 1 + (function == AggregateFunction::DenseRank ? rank : static_cast<std::int64_t>(i));
      result[rows[i]] = rank;
    }
  }
  return result;
}

}  // namespace

bool can_order(const Ordering& order) {
  return std::ranges::none_of(order, [](const SortKey& key) { return key.column.type.is_semi_structured(); });
}

bool can_rank(const WindowCall& call) {
  const AggregateFunction function = call.call.function;
  return can_order(call.order) && (function == AggregateFunction::RowNumber || function == AggregateFunction::Rank ||
                                   function == AggregateFunction::DenseRank);
}

RowSet run_window(const Plan& plan, const RowSet& input) {
  const auto& node = std::get<Window>(plan.node);
  const Groups::Members partitions = Groups(input.keys(node.partition), input.rows()).members();
  RowSet result = input;
  auto column = plan.columns.end() - std::ssize(node.calls);
  for (const WindowCall& call : node.calls) result.set((column++)->id, share({ranks(call, input, partitions)}));
  return result;
}

RowSet run_limit(const Limit& limit, const RowSet& input) {
  Rows rows(input.rows());
  std::iota(rows.begin(), rows.end(), 0);
  const std::int64_t start = std::min<std::int64_t>(limit.offset, std::ssize(rows));
  const std::int64_t count = std::min<std::int64_t>(limit.count.value_or(std::ssize(rows)), std::ssize(rows) - start);
  const Precedes precedes(limit.order, input);
  std::ranges::partial_sort(rows, rows.begin() + start + count, std::cref(precedes));
  return input.pick(Rows(rows.begin() + start, rows.begin() + start + count));
}

}  // namespace firn::engine::memory
