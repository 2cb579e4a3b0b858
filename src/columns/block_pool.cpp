#include "columns/block_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <list>
#include <mutex>
#include <new>

namespace firn {
namespace {

using Stopwatch = std::chrono::steady_clock;

constexpr std::size_t kLargePage = std::size_t{2} << 20U;

/// Owns a mapping.
class Block {
 public:
  explicit Block(std::size_t bytes)
      : bytes_(bytes), start_(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    if (start_ == MAP_FAILED) throw std::bad_alloc();
    if (bytes >= kLargePage) madvise(start_, bytes, MADV_HUGEPAGE);
  }
  ~Block() { munmap(start_, bytes_); }
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] void* start() const { return start_; }

  Stopwatch::time_point freed;

 private:
  std::size_t bytes_;
  void* start_;
};

struct Pool {
  std::mutex mutex;
  /// The block that was taken or freed last comes first in its list.
  std::list<Block> taken, free;
  std::size_t free_bytes = 0;
  std::size_t limit = 0;

  /// Returns the free blocks that exceed the limit or are older than `oldest`, to be unmapped outside the lock.
  std::list<Block> surplus(Stopwatch::time_point oldest) {
    std::list<Block> blocks;
    while (!free.empty() && (free_bytes > limit || free.back().freed < oldest)) {
      free_bytes -= free.back().bytes();
      blocks.splice(blocks.end(), free, std::prev(free.end()));
    }
    return blocks;
  }
};

/// The pool is never destroyed, since a static column may outlive it.
Pool& pool() {
  static Pool& only = *new Pool;
  return only;
}

}  // namespace

void* take_block(std::size_t bytes) {
  const std::size_t step = std::min(std::bit_floor(bytes) / 4, kLargePage);
  bytes = (bytes + step - 1) / step * step;
  Pool& all = pool();
  const std::scoped_lock lock(all.mutex);
  const auto found = std::ranges::find_if(
      all.free, [&](const Block& block) { return block.bytes() >= bytes && block.bytes() <= bytes + (bytes / 2); });
  if (found == all.free.end()) return all.taken.emplace_front(bytes).start();
  all.free_bytes -= found->bytes();
  all.taken.splice(all.taken.begin(), all.free, found);
  return found->start();
}

void return_block(void* block) noexcept {
  Pool& all = pool();
  std::list<Block> unmapped;
  const std::scoped_lock lock(all.mutex);
  all.free.splice(all.free.begin(), all.taken, std::ranges::find(all.taken, block, &Block::start));
  all.free.front().freed = Stopwatch::now();
  all.free_bytes += all.free.front().bytes();
  unmapped = all.surplus({});
}

void limit_free_blocks(std::size_t bytes) {
  const std::scoped_lock lock(pool().mutex);
  pool().limit = bytes;
}

void release_idle_blocks() {
  constexpr std::chrono::seconds kLongestIdle{10};
  std::list<Block> unmapped;
  const std::scoped_lock lock(pool().mutex);
  unmapped = pool().surplus(Stopwatch::now() - kLongestIdle);
}

}  // namespace firn
