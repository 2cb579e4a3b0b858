#pragma once

#include <unistd.h>

#include <cstdint>

namespace firn::engine::duck {

/// How a memory limit is divided. A limit of zero means none, and DuckDB then takes up to four fifths of the machine's
/// memory.
struct MemoryShares {
  std::int64_t limit = 0;

  /// DuckDB and the mirrors have this much together. The rest is for small changes, and for what DuckDB does not count.
  [[nodiscard]] std::int64_t engine() const { return limit - (limit / 5); }
  /// The mirrors take at most this much of the engine's share.
  [[nodiscard]] std::int64_t mirrors() const {
    return limit > 0 ? limit / 4 : sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 10;
  }
};

}  // namespace firn::engine::duck
