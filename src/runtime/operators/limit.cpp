// ORDER BY and LIMIT.
#include <algorithm>
#include <numeric>

#include "runtime/operators/operators.h"
#include "runtime/operators/precedes.h"

namespace firn::runtime {

using namespace plan;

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
