#include "runtime/indexes/words.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

namespace firn::runtime {
namespace {

/// A least-significant-digit radix sort of items whose keys are below 2^`bits`.
template <class Item, class KeyOf>
void radix_sort(Buffer<Item>& items, int bits, const KeyOf& key_of) {
  constexpr int kDigitBits = 11;
  constexpr std::uint64_t kDigitMask = (1U << kDigitBits) - 1;
  Buffer<Item> other(items.size());
  for (int shift = 0; shift < bits; shift += kDigitBits) {
    std::array<std::uint32_t, kDigitMask + 1> starts{};
    for (const Item& item : items) ++starts[(key_of(item) >> shift) & kDigitMask];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
    for (const Item& item : items) other[starts[(key_of(item) >> shift) & kDigitMask]++] = item;
    items.swap(other);
  }
}

/// Fewer items are sorted sooner by comparison.
constexpr std::size_t kFewestForRadix = 512;

}  // namespace

Words key_words(const std::vector<ColumnVectorRef>& keys, std::size_t rows) {
  if (keys.empty()) return Words(rows, 0);
  if (keys.size() == 1) {
    if (const auto* words = std::get_if<Words>(&keys[0]->values)) return *words;
    if (const auto* wide = std::get_if<WideWords>(&keys[0]->values)) return {wide->begin(), wide->end()};
  }
  // A shorter hash is sorted sooner, and takes less room.
  const Hashes hashes = hash_rows(keys, rows);
  Words words(rows);
  std::ranges::transform(hashes, words.begin(), [](std::uint64_t hash) { return static_cast<std::uint32_t>(hash); });
  return words;
}

Rows sorted_rows(const Words& words) {
  Rows rows(words.size());
  std::iota(rows.begin(), rows.end(), 0);
  if (std::ranges::is_sorted(words)) return rows;
  if (words.size() < kFewestForRadix) {
    std::ranges::stable_sort(rows, {}, [&](std::uint32_t row) { return words[row]; });
    return rows;
  }
  const auto [least, greatest] = std::ranges::minmax(words);
  const auto distance = [base = static_cast<std::uint64_t>(least)](std::int64_t word) {
    return static_cast<std::uint64_t>(word) - base;
  };
  const auto bits = static_cast<int>(std::bit_width(distance(greatest)));
  if (bits > 32) {
    radix_sort(rows, bits, [&](std::uint32_t row) { return distance(words[row]); });
    return rows;
  }
  // A word that travels with its row is not looked up in each pass.
  Buffer<std::uint64_t> pairs(words.size());
  for (std::size_t row = 0; row < pairs.size(); ++row) pairs[row] = (distance(words[row]) << 32U) | row;
  radix_sort(pairs, bits, [](std::uint64_t pair) { return pair >> 32U; });
  std::ranges::transform(pairs, rows.begin(), [](std::uint64_t pair) { return static_cast<std::uint32_t>(pair); });
  return rows;
}

Words sorted_distinct(Words words) {
  words.erase(std::ranges::unique(words).begin(), words.end());
  if (std::ranges::is_sorted(words)) return words;
  if (words.size() < kFewestForRadix) {
    std::ranges::sort(words);
  } else {
    const auto [least, greatest] = std::ranges::minmax(words);
    const auto distance = [base = static_cast<std::uint64_t>(least)](std::int64_t word) {
      return static_cast<std::uint64_t>(word) - base;
    };
    radix_sort(words, static_cast<int>(std::bit_width(distance(greatest))), distance);
  }
  words.erase(std::ranges::unique(words).begin(), words.end());
  return words;
}

}  // namespace firn::runtime
