#include "columns/block_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <list>
#include <map>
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

using Blocks = std::list<Block>;

class Pool {
 public:
  void* take(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    const auto found = free_by_size_.lower_bound({bytes, 0});
    if (found == free_by_size_.end() || found->first.first > bytes + (bytes / 2)) {
      Blocks fresh;
      const auto address = reinterpret_cast<std::uintptr_t>(fresh.emplace_back(bytes).start());
      taken_by_address_.emplace(Key{0, address}, fresh.begin());
      taken_.splice(taken_.begin(), fresh);
    } else {
      taken_.splice(taken_.begin(), free_, found->second);
      free_bytes_ -= taken_.front().bytes();
      move_entry(free_by_size_.extract(found), 0, taken_by_address_);
    }
    return taken_.front().start();
  }

  void put_back(std::uintptr_t address) {
    const std::scoped_lock lock(mutex_);
    Index::node_type entry = taken_by_address_.extract({0, address});
    free_.splice(free_.begin(), taken_, entry.mapped());
    free_.front().freed = Stopwatch::now();
    free_bytes_ += free_.front().bytes();
    move_entry(std::move(entry), free_.front().bytes(), free_by_size_);
    unmap_surplus({});
  }

  void set_limit(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    limit_ = bytes;
  }

  void release(Stopwatch::time_point freed_before) {
    const std::scoped_lock lock(mutex_);
    unmap_surplus(freed_before);
  }

 private:
  /// A key is a size, which is zero for a taken block, and an address. So an entry moves between the two indexes
  /// without an allocation, which could fail.
  using Key = std::pair<std::size_t, std::uintptr_t>;
  using Index = std::map<Key, Blocks::iterator>;

  static void move_entry(Index::node_type entry, std::size_t size, Index& to) {
    entry.key().first = size;
    to.insert(std::move(entry));
  }

  void unmap_surplus(Stopwatch::time_point freed_before) {
    for (; !free_.empty() && (free_bytes_ > limit_ || free_.back().freed < freed_before); free_.pop_back()) {
      free_bytes_ -= free_.back().bytes();
      free_by_size_.erase({free_.back().bytes(), reinterpret_cast<std::uintptr_t>(free_.back().start())});
    }
  }

  std::mutex mutex_;
  /// The block that was freed last comes first.
  Blocks taken_, free_;
  Index taken_by_address_, free_by_size_;
  std::size_t free_bytes_ = 0;
  std::size_t limit_ = 0;
};

/// The pool is never destroyed, since a static column may outlive it.
Pool& pool() {
  static Pool& only = *new Pool;
  return only;
}

}  // namespace

void* take_block(std::size_t bytes) {
  const std::size_t step = std::min(std::bit_floor(bytes) / 4, kLargePage);
  return pool().take((bytes + step - 1) / step * step);
}

void return_block(void* block) noexcept { pool().put_back(reinterpret_cast<std::uintptr_t>(block)); }

void limit_free_blocks(std::size_t bytes) { pool().set_limit(bytes); }

void release_idle_blocks() {
  constexpr std::chrono::seconds kLongestIdle{5};
  pool().release(Stopwatch::now() - kLongestIdle);
}

}  // namespace firn
