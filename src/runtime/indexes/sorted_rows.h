#pragma once

#include <memory>
#include <span>

#include "runtime/operators/vector_operations.h"

namespace firn::runtime {

/// Some of an ordered index's rows, by their position in the order of their sort keys.
class SortedRows {
 public:
  virtual ~SortedRows() = default;

  [[nodiscard]] virtual std::int64_t size() const = 0;
  [[nodiscard]] virtual StringRef key(std::int64_t position) const = 0;
  /// Returns a row's stamp or its id.
  [[nodiscard]] virtual std::int64_t word(std::size_t column, std::int64_t position) const = 0;
  /// Returns the first position from this one on, in steps of 1 or -1, whose row has not been removed. If there is none
  /// before `stop`, it returns `stop` or a position past it.
  virtual std::int64_t next_live(std::int64_t position, std::int64_t step, std::int64_t stop) = 0;
  /// Appends one column of these rows. Long strings last as long as the index's reader.
  virtual void read(std::size_t column, std::span<const std::uint32_t> positions, ColumnVector& to) const = 0;
};
using SortedParts = std::vector<std::unique_ptr<SortedRows>>;

}  // namespace firn::runtime
