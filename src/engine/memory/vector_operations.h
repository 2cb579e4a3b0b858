// What the in-memory operators do with whole columns. They exist because a small change takes less time to compute here
// than DuckDB takes to plan its statements.
#pragma once

#include <cstdint>
#include <exception>
#include <limits>
#include <vector>

#include "columns/column_vector.h"

namespace firn::engine::memory {

/// Thrown when the in-memory operators cannot give the answer, or the error, that DuckDB would. DuckDB then does that
/// part itself.
struct Declined : std::exception {};

/// Positions of rows.
using Rows = Buffer<std::uint32_t>;
inline constexpr std::uint32_t kNoRow = std::numeric_limits<std::uint32_t>::max();

/// Returns the values at these positions. kNoRow gives NULL.
ColumnVector gather(const ColumnVector& cells, const Rows& rows);

/// Returns values whose equality and order are SQL's for this type. They differ from the column's only for floats.
ColumnVectorRef comparable(const ColumnVectorRef& cells, const Type& type);

/// A hash table's memory is prefetched this many probes ahead.
inline constexpr std::size_t kLookAhead = 16;

using Hashes = Buffer<std::uint64_t>;
/// Returns a hash for each row. Equal values hash alike in either width.
Hashes hash_rows(const std::vector<ColumnVectorRef>& columns, std::size_t rows);

}  // namespace firn::engine::memory
