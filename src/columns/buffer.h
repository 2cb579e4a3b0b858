// The array in which columns keep their values.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace firn {

/// Asks for large pages for a large block, which makes both filling it and reading it at random quicker.
void prefer_large_pages(void* block, std::size_t bytes);

/// This allocator leaves new elements uninitialized, since each is about to be written.
template <class T>
struct Uninitialized : std::allocator<T> {
  template <class U>
  struct rebind {                    // NOLINT(readability-identifier-naming): the standard's name.
    using other = Uninitialized<U>;  // NOLINT(readability-identifier-naming)
  };
  T* allocate(std::size_t count) {
    T* block = std::allocator<T>::allocate(count);
    prefer_large_pages(block, count * sizeof(T));
    return block;
  }
  template <class U, class... Args>
  void construct(U* place, Args&&... args) {
    if constexpr (sizeof...(Args) > 0) std::construct_at(place, std::forward<Args>(args)...);
  }
};
template <class T>
using Buffer = std::vector<T, Uninitialized<T>>;

}  // namespace firn
