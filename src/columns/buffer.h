// The array in which columns keep their values.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "columns/block_pool.h"

namespace firn {

/// This allocator leaves new elements uninitialized, since each is about to be written.
template <class T>
struct Uninitialized : std::allocator<T> {
  template <class U>
  struct rebind {                    // NOLINT(readability-identifier-naming): the standard's name.
    using other = Uninitialized<U>;  // NOLINT(readability-identifier-naming)
  };
  T* allocate(std::size_t count) {
    return is_pooled(count) ? static_cast<T*>(take_block(count * sizeof(T))) : std::allocator<T>::allocate(count);
  }
  void deallocate(T* block, std::size_t count) {
    is_pooled(count) ? return_block(block) : std::allocator<T>::deallocate(block, count);
  }
  static bool is_pooled(std::size_t count) { return count * sizeof(T) >= kLeastPooledBytes; }
  template <class U, class... Args>
  void construct(U* place, Args&&... args) {
    if constexpr (sizeof...(Args) > 0) std::construct_at(place, std::forward<Args>(args)...);
  }
};
template <class T>
using Buffer = std::vector<T, Uninitialized<T>>;

}  // namespace firn
