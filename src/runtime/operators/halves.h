#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>

namespace firn::runtime {

/// Runs both actions, and the second on another thread if one is free. If either throws, this throws once both are
/// over.
void run_both(const std::function<void()>& first, const std::function<void()>& second);

/// Fewer rows take less time than it does to wake a thread.
inline constexpr std::size_t kFewestSharedRows = 32'768;

/// Calls `body(begin, end)` so as to cover all rows, on two threads if they are many.
template <class Body>
void in_halves(std::size_t rows, const Body& body) {
  if (rows < kFewestSharedRows) return body(std::size_t{0}, rows);
  run_both([&] { body(std::size_t{0}, rows / 2); }, [&] { body(rows / 2, rows); });
}

/// Does the same in blocks that fit the cache, for a body that makes several passes.
template <class Body>
void in_blocks(std::size_t rows, const Body& body) {
  constexpr std::size_t kBlock = 2048;
  in_halves(rows, [&](std::size_t begin, std::size_t end) {
    for (std::size_t first = begin; first < end; first += kBlock) body(first, std::min(first + kBlock, end));
  });
}

}  // namespace firn::runtime
