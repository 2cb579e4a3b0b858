#pragma once

#include "runtime/operators/vector_operations.h"

namespace firn::runtime {

using Codes = Buffer<std::uint64_t>;
/// A code with this bit is of a key that is known to be none of those from which the coding was made.
inline constexpr std::uint64_t kOutOfRange = std::uint64_t{1} << 63U;

/// Turns a row's keys into one word, so that equal keys have equal codes. Numbers, times and short strings are packed
/// exactly, as their distance from the least value, for as long as there are bits.
class KeyCoding {
 public:
  /// This coding packs nothing, and hashes all keys.
  explicit KeyCoding(std::size_t keys);
  /// Packs what it can of these keys, or hashes them if that would not tell their rows apart.
  KeyCoding(const std::vector<ColumnVectorRef>& keys, std::size_t rows);

  [[nodiscard]] Codes codes(const std::vector<ColumnVectorRef>& keys, std::size_t rows) const;
  [[nodiscard]] bool is_hash() const { return is_hash_; }
  /// Every code but those that are out of range is below two to this power.
  [[nodiscard]] unsigned bits() const { return bits_; }
  /// Returns the positions of the keys that may differ between rows with one code.
  [[nodiscard]] const std::vector<std::size_t>& inexact_keys() const { return inexact_keys_; }

  struct Part {
    std::size_t key = 0;
    std::uint64_t least = 0, span = 0;
    bool has_null = false;
    unsigned shift = 0;
  };

 private:
  std::vector<Part> parts_;
  std::vector<std::size_t> inexact_keys_;
  unsigned bits_ = 0;
  bool is_hash_ = false;
};

}  // namespace firn::runtime
