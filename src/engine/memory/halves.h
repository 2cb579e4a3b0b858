#pragma once

#include <cstddef>
#include <thread>

namespace firn::engine::memory {

/// Calls `work(begin, end)` so as to cover all rows: on two threads if they are many. It must not throw.
template <class Transaction>
void in_halves(std::size_t rows, const Transaction& work) {
  // Fewer take less time than a thread does to start.
  constexpr std::size_t kFewestShared = 100'000;
  if (rows < kFewestShared) return work(std::size_t{0}, rows);
  const std::jthread other([&] { work(rows / 2, rows); });
  work(std::size_t{0}, rows / 2);
}

}  // namespace firn::engine::memory
