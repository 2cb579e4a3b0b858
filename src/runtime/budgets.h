#pragma once

#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <exception>

namespace firn::runtime {

/// How much of one change, or of one step on the way to it, the runtime may hold.
struct Capacity {
  std::size_t rows = 0;
  std::size_t bytes = 0;
};

/// Thrown when rows exceed their capacity. The column store then computes the change.
struct OverCapacity : std::exception {};

/// A table of no more rows takes about as long to index as to look a key up in by SQL.
inline constexpr std::int64_t kMostRowsOfSmallTable = 100'000;

/// The runtime's shares of the memory limit. What it holds for long is taken from DuckDB's share.
class Budgets {
 public:
  /// Without a limit, the shares are of two fifths of the machine's memory.
  explicit Budgets(std::int64_t limit)
      : total_(static_cast<std::size_t>(limit > 0 ? limit : sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 5 * 2)) {}

  /// Recent changes take at most this much. So do the unmerged ones, most of which are among them.
  [[nodiscard]] std::size_t changes() const { return total_ / 8; }
  /// This is for the parts of indexes that are not mapped from files.
  [[nodiscard]] std::size_t indexes() const { return total_ / 10; }
  /// Each thread that builds an index sorts this much at a time.
  [[nodiscard]] std::size_t sorting() const { return total_ / 40; }
  [[nodiscard]] Capacity capacity() const { return {total_ / 1024, total_ / 16}; }

 private:
  std::size_t total_;
};

}  // namespace firn::runtime
