#pragma once

#include <unistd.h>

#include <cstddef>
#include <cstdint>

#include "columns/capacity.h"

namespace firn::runtime {

/// A table of no more rows takes about as long to index as to look a key up in by SQL.
inline constexpr std::int64_t kMostRowsOfSmallTable = 100'000;
/// It is quicker to read a key's rows whole than to seek among them if they are no more than this on average, or if
/// those of all the wanted keys together are no more than the second number.
inline constexpr std::size_t kMostRowsOfShortGroup = 64;
inline constexpr std::size_t kRowsReadAnyway = 512;

/// The runtime's shares of the memory limit. What it holds for long is taken from DuckDB's share.
class Budgets {
 public:
  /// Without a limit, the shares are of two fifths of the machine's memory.
  explicit Budgets(std::int64_t limit)
      : total_(static_cast<std::size_t>(limit > 0 ? limit : sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 5 * 2)) {}

  /// Recent changes take at most this much. So do the unmerged ones, most of which are among them.
  [[nodiscard]] std::size_t changes() const { return total_ / 8; }
  /// The parts of indexes that are not mapped from files take at most this much.
  [[nodiscard]] std::size_t indexes() const { return total_ / 10; }
  /// Each thread that builds an index sorts this much at a time.
  [[nodiscard]] std::size_t sorting() const { return total_ / 40; }
  /// This much of the memory that operators have freed is kept for them.
  [[nodiscard]] std::size_t free_blocks() const { return total_ / 12; }
  [[nodiscard]] Capacity capacity() const { return {total_ / 1024, total_ / 16}; }

 private:
  std::size_t total_;
};

}  // namespace firn::runtime
