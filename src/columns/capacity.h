#pragma once

#include <cstddef>
#include <exception>

namespace firn {

/// How much of one change, or of one step on the way to it, may be held in memory.
struct Capacity {
  std::size_t rows = 0;
  std::size_t bytes = 0;
};

/// Thrown when rows exceed their capacity. The column store, which can spill, then computes the change.
struct OverCapacity : std::exception {};

}  // namespace firn
