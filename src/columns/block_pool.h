// Large blocks of memory for columns. A new page costs more than the operators spend on filling it, so a freed block is
// kept for the next column of about its size. Unlike the general allocator, the pool can give back the memory of a
// thread that is idle. All functions are safe to call from any thread.
#pragma once

#include <cstddef>

namespace firn {

/// The general allocator reuses smaller blocks well enough.
inline constexpr std::size_t kLeastPooledBytes = std::size_t{64} << 10U;

void* take_block(std::size_t bytes);
void return_block(void* block) noexcept;

/// Sets how many bytes of free blocks are kept, which at first is none.
void limit_free_blocks(std::size_t bytes);
/// Gives the blocks that have been free for some seconds back to the system.
void release_idle_blocks();

}  // namespace firn
