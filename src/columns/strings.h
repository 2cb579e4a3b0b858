// How a column holds strings: sixteen bytes for each row, and an arena for the bytes of the long ones.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <limits>
#include <memory>
#include <string_view>
#include <vector>

#include "columns/buffer.h"

namespace firn {

/// A StringRef holds a string of up to twelve bytes, padded with zeros, or else the first four bytes and the address
/// of a longer one. DuckDB's strings have the same layout, so neither side converts the other's.
struct StringRef {
  static constexpr std::size_t kMostInline = 12;
  static constexpr std::size_t kPrefixBytes = 4;

  /// The result does not own a long string's bytes.
  static StringRef of(std::string_view bytes);
  [[nodiscard]] bool is_inline() const { return size <= kMostInline; }
  [[nodiscard]] std::string_view view() const {
    const char* address = bytes.data();
    if (!is_inline()) std::memcpy(static_cast<void*>(&address), &bytes[kPrefixBytes], sizeof address);
    return {address, size};
  }
  bool operator==(const StringRef& other) const {
    return size == other.size && (is_inline() ? bytes == other.bytes : view() == other.view());
  }
  auto operator<=>(const StringRef& other) const { return view() <=> other.view(); }

  std::uint32_t size;
  std::array<char, kMostInline> bytes;
};

/// An arena owns the bytes of long strings. A copy shares them, so that a copied batch outlives its original.
class StringArena {
 public:
  StringArena() = default;
  /// This arena throws OverCapacity rather than grow past `limit`.
  explicit StringArena(std::size_t limit) : limit_(limit) {}

  /// Returns the same string, with its bytes in the arena if it is long.
  StringRef keep(const StringRef& text);
  /// Returns room for `size` bytes, which never moves.
  char* allocate(std::size_t size);
  /// Takes over the bytes of another arena.
  void adopt(StringArena other);
  /// Returns how many more bytes the limit allows.
  [[nodiscard]] std::size_t room() const { return limit_ - std::min(limit_, used_bytes_); }
  [[nodiscard]] std::size_t reserved_bytes() const { return reserved_bytes_; }
  [[nodiscard]] std::size_t used_bytes() const { return used_bytes_; }

 private:
  std::vector<std::shared_ptr<Buffer<char>>> blocks_;
  std::size_t reserved_bytes_ = 0;
  std::size_t used_bytes_ = 0;
  std::size_t limit_ = std::numeric_limits<std::size_t>::max();
};

}  // namespace firn
