#pragma once

#include "plan/plan.h"
#include "runtime/operators/casts.h"
#include "runtime/operators/row_set.h"

namespace firn::runtime {

/// Whether one row comes before another.
class Precedes {
 public:
  Precedes(const plan::Ordering& order, const RowSet& row_set, StringArena& arena) : order_(order) {
    for (const plan::SortKey& key : order) keys_.push_back(sortable(row_set[key.column.id], key.column.type, arena));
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

  const plan::Ordering& order_;
  std::vector<ColumnVectorRef> keys_;
};

}  // namespace firn::runtime
