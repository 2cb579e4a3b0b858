// What the operators do with whole columns.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <limits>
#include <vector>

#include "columns/column_vector.h"
#include "columns/row_block.h"
#include "runtime/operators/halves.h"

namespace firn::runtime {

/// Thrown when the operators cannot give the answer, or the error, that DuckDB would. DuckDB then does that part
/// itself.
struct Declined : std::exception {};

/// Positions of rows.
using Rows = Buffer<std::uint32_t>;
inline constexpr std::uint32_t kNoRow = std::numeric_limits<std::uint32_t>::max();

struct Typed {
  ColumnVectorRef values;
  Type type;
};

inline ColumnVectorRef repeated(const Value& value, const Type& type, std::size_t rows) {
  return share(ColumnVector::filled(value, type, rows));
}
/// Returns a column whose values are yet to be written.
inline ColumnVector blank(const Type& type, std::size_t rows) {
  return holds_text(type) ? ColumnVector{Strings(rows)} : ColumnVector{Words(rows)};
}

/// Calls `step(row, first[row], second[row])` for each row, and returns whether any call returned true. A side with one
/// element stands for all rows.
template <class Values, class Step>
bool for_each_pair(const Values& first, const Values& second, const Step& step) {
  std::atomic<bool> any{false};
  const auto loop = [&](std::size_t rows, const auto& at_row) {
    in_halves(rows, [&](std::size_t begin, std::size_t end) {
      bool found = false;
      for (std::size_t row = begin; row < end; ++row) found |= at_row(row);
      if (found) any = true;
    });
  };
  if (first.size() == second.size()) {
    loop(first.size(), [step, one = first.data(), other = second.data()](std::size_t row) {
      return step(row, one[row], other[row]);
    });
  } else if (first.size() == 1) {
    loop(second.size(),
         [step, one = first[0], other = second.data()](std::size_t row) { return step(row, one, other[row]); });
  } else {
    loop(first.size(),
         [step, one = first.data(), other = second[0]](std::size_t row) { return step(row, one[row], other); });
  }
  return any;
}

/// Marks the rows where either is NULL.
Buffer<std::uint8_t> either_null(const ColumnVector& first, const ColumnVector& second);

/// Writes each of `values` to the row of `target` that `rows` has for it.
void scatter(const ColumnVector& values, const Rows& rows, ColumnVector& target);
/// Returns the values at these positions. kNoRow gives NULL.
ColumnVector gather(const ColumnVector& cells, const Rows& rows);

ColumnVector range_of(const ColumnVector& cells, std::size_t begin, std::size_t end);

/// Returns the rows of all the pieces, of which there must be at least one.
ColumnVectorRef concatenated(const std::vector<ColumnVectorRef>& pieces);
/// Returns the rows of all the blocks, which have columns of these types.
RowBlock concatenated(const std::vector<RowBlock>& blocks, const std::vector<Type>& types);
RowBlock gather(const RowBlock& block, const Rows& rows);

/// Returns values whose equality and order are SQL's for this type. They differ from the column's only for floats.
ColumnVectorRef comparable(const ColumnVectorRef& cells, const Type& type);

/// A hash table's memory is prefetched this many probes ahead.
inline constexpr std::size_t kLookAhead = 16;

using Hashes = Buffer<std::uint64_t>;
/// Returns a hash for each row. Equal values hash alike in either width. Index files depend on this function.
Hashes hash_rows(const std::vector<ColumnVectorRef>& columns, std::size_t rows);

}  // namespace firn::runtime
