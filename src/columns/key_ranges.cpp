#include "columns/key_ranges.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace firn {
namespace {

using Range = KeyRanges::Range;

constexpr std::size_t kBuckets = 1024;
/// Each range costs time to plan, and to test rows against.
constexpr std::size_t kMostRanges = 4;

std::uint64_t distance(std::int64_t from, std::int64_t to) {
  return static_cast<std::uint64_t>(to) - static_cast<std::uint64_t>(from);
}

/// Returns, in order, a range for each key, or for each bucket of many keys, which saves sorting them.
std::vector<Range> pieces_of(const Words& keys) {
  std::vector<Range> pieces;
  if (keys.size() <= kBuckets) {
    for (const std::int64_t key : keys) pieces.push_back({key, key});
    std::ranges::sort(pieces, {}, &Range::first);
    return pieces;
  }
  const auto [least, greatest] = std::ranges::minmax(keys);
  const auto shift = std::bit_width(distance(least, greatest) / kBuckets);
  pieces.assign(kBuckets, {std::numeric_limits<std::int64_t>::max(), std::numeric_limits<std::int64_t>::min()});
  for (const std::int64_t key : keys) {
    Range& bucket = pieces[distance(least, key) >> shift];
    bucket = {std::min(bucket.first, key), std::max(bucket.last, key)};
  }
  std::erase_if(pieces, [](const Range& bucket) { return bucket.first > bucket.last; });
  return pieces;
}

std::vector<Range> joined(const std::vector<Range>& pieces, std::uint64_t widest_gap) {
  std::vector<Range> ranges;
  for (const Range& piece : pieces) {
    if (ranges.empty() || distance(ranges.back().last, piece.first) > widest_gap) {
      ranges.push_back(piece);
    } else {
      ranges.back().last = piece.last;
    }
  }
  return ranges;
}

}  // namespace

KeyRanges::KeyRanges(const Words& keys) : ranges(joined(pieces_of(keys), 1)) {
  if (ranges.size() <= kMostRanges) return;
  const Range whole{ranges.front().first, ranges.back().last};
  ranges = joined(ranges, distance(whole.first, whole.last) / (2 * kMostRanges));
  // Ranges that leave out little only slow a scan down.
  if (ranges.size() > kMostRanges || span() > distance(whole.first, whole.last) / kMostRanges) ranges = {whole};
}

Int128 KeyRanges::span() const {
  Int128 total = 0;
  for (const Range& range : ranges) total += Int128{distance(range.first, range.last)} + 1;
  return total;
}

}  // namespace firn
