#pragma once

#include <cstddef>
#include <thread>

namespace firn::engine::memory {

/// Calls `body(begin, end)` so as to cover all rows, on two threads if they are many. The body must not throw.
template <class Body>
void in_halves(std::size_t rows, const Body& body) {
  // Fewer rows take less time than a thread does to start.
  constexpr std::size_t kFewestShared = 100'000;
  if (rows < kFewestShared) return body(std::size_t{0}, rows);
  const std::jthread other([&] { body(rows / 2, rows); });
  body(std::size_t{0}, rows / 2);
}

}  // namespace firn::engine::memory
