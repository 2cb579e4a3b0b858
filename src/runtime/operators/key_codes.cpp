#include "runtime/operators/key_codes.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <mutex>
#include <numeric>
#include <optional>
#include <span>
#include <utility>

#include "base/bytes.h"

namespace firn::runtime {
namespace {

using Part = KeyCoding::Part;

constexpr unsigned kMostBits = 63;
/// This stands for a value that has no word. No range that can be packed includes it.
constexpr std::int64_t kNoWord = std::numeric_limits<std::int64_t>::min();

std::int64_t word_of(std::int64_t word) { return word; }
std::int64_t word_of(Int128 wide) { return fits_word(wide) ? static_cast<std::int64_t>(wide) : kNoWord; }
std::int64_t word_of(const StringRef& text) {
  constexpr std::size_t kLongest = 7;
  return text.size > kLongest ? kNoWord
                              : static_cast<std::int64_t>((load<std::uint64_t>(text.bytes.data()) << 3U) | text.size);
}

unsigned bits_of(const Part& part) { return std::bit_width(part.span) + (part.has_null ? 1 : 0); }

std::optional<Part> part_for(const ColumnVector& column, std::size_t key, std::size_t rows) {
  std::mutex mutex;
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  std::int64_t greatest = kNoWord;
  const auto widen = [&](const auto& values) {
    in_halves(rows, [&](std::size_t begin, std::size_t end) {
      std::int64_t low = word_of(values[begin]);
      std::int64_t high = low;
      for (std::size_t row = begin; row < end && low != kNoWord; ++row) {
        low = std::min(low, word_of(values[row]));
        high = std::max(high, word_of(values[row]));
      }
      const std::scoped_lock lock(mutex);
      least = std::min(least, low);
      greatest = std::max(greatest, high);
    });
  };
  std::visit(widen, column.values);
  if (least == kNoWord) return std::nullopt;
  const auto base = static_cast<std::uint64_t>(least);
  return Part{key, base, static_cast<std::uint64_t>(greatest) - base, column.has_null()};
}

void pack(const Part part, const ColumnVector& column, std::size_t first_row, std::span<std::uint64_t> codes) {
  std::visit(
      [&](const auto& all) {
        const auto* values = all.data() + first_row;
        for (std::size_t i = 0; i < codes.size(); ++i) {
          const std::uint64_t distance = static_cast<std::uint64_t>(word_of(values[i])) - part.least;
          codes[i] |= distance <= part.span ? distance << part.shift : kOutOfRange;
        }
      },
      column.values);
  if (column.nulls.empty()) return;
  const std::uint64_t null_bit =
      part.has_null ? std::uint64_t{1} << (part.shift + std::bit_width(part.span)) : kOutOfRange;
  for (std::size_t i = 0; i < codes.size(); ++i) codes[i] |= column.nulls[first_row + i] != 0 ? null_bit : 0;
}

}  // namespace

KeyCoding::KeyCoding(std::size_t keys) : inexact_keys_(keys), bits_(kMostBits), is_hash_(true) {
  std::iota(inexact_keys_.begin(), inexact_keys_.end(), 0);
}

KeyCoding::KeyCoding(const std::vector<ColumnVectorRef>& keys, std::size_t rows) {
  std::vector<Part> parts;
  for (std::size_t key = 0; key < keys.size(); ++key) {
    const std::optional<Part> part = rows > 0 ? part_for(*keys[key], key, rows) : std::nullopt;
    part ? parts.push_back(*part) : inexact_keys_.push_back(key);
  }
  // The widest key is the likeliest to be unique, and to come in order.
  std::ranges::sort(parts, std::greater(), bits_of);
  for (Part& part : parts) {
    if (bits_ + bits_of(part) > kMostBits) {
      inexact_keys_.push_back(part.key);
      continue;
    }
    part.shift = std::exchange(bits_, bits_ + bits_of(part));
    parts_.push_back(part);
  }
  if (!inexact_keys_.empty() && std::cmp_less_equal(bits_, std::bit_width(rows))) *this = KeyCoding(keys.size());
}

Codes KeyCoding::codes(const std::vector<ColumnVectorRef>& keys, std::size_t rows) const {
  if (is_hash_) {
    Codes hashes = hash_rows(keys, rows);
    for (std::uint64_t& hash : hashes) hash &= ~kOutOfRange;
    return hashes;
  }
  Codes codes(rows);
  in_blocks(rows, [&](std::size_t begin, std::size_t end) {
    const std::span block(&codes[begin], end - begin);
    std::ranges::fill(block, 0);
    for (const Part& part : parts_) pack(part, *keys[part.key], begin, block);
  });
  return codes;
}

}  // namespace firn::runtime
