#include "runtime/indexes/sort_keys.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>
#include <span>

#include "runtime/indexes/words.h"

namespace firn::runtime {
namespace {

using Unsigned128 = unsigned __int128;

// A term's first byte is one of these two for NULL. For any other value it lies near the middle.
constexpr char kNullFirst = '\x00';
constexpr char kNullLast = '\xfe';
constexpr unsigned kMiddle = 0x80;

unsigned bits_in(Unsigned128 number) {
  const auto high = static_cast<std::uint64_t>(number >> 64U);
  return static_cast<unsigned>(high != 0 ? 64 + std::bit_width(high)
                                         : std::bit_width(static_cast<std::uint64_t>(number)));
}

/// A text ends with two zeros, so a zero within it is followed by another byte.
void append_text(std::string& key, std::string_view text) {
  key += static_cast<char>(kMiddle);
  for (const char byte : text) {
    key += byte;
    if (byte == 0) key += '\x01';
  }
  key.append(2, 0);
}

/// Returns eight bytes of a key as a number that compares as they do.
std::int64_t word_at(std::string_view key, std::size_t offset) {
  std::uint64_t bits = 0;
  if (offset < key.size()) key.copy(reinterpret_cast<char*>(&bits), sizeof bits, offset);
  return static_cast<std::int64_t>(__builtin_bswap64(bits) ^ (std::uint64_t{1} << 63U));
}

/// A most-significant-digit radix sort of keys that agree up to `offset`.
void sort_from(std::size_t offset, const Strings& keys, std::span<std::uint32_t> rows) {
  constexpr std::size_t kFewestForRadix = 512;
  constexpr std::size_t kLongestForRadix = 64;
  if (rows.size() < kFewestForRadix || offset >= kLongestForRadix) {
    std::ranges::sort(rows, {}, [&](std::uint32_t row) { return keys[row].view(); });
    return;
  }
  // No key is the start of another, so these are all equal.
  if (keys[rows.front()].size <= offset) return;
  Words words(rows.size());
  std::ranges::transform(rows, words.begin(), [&](std::uint32_t row) { return word_at(keys[row].view(), offset); });
  const Rows order = sorted_rows(words);
  const Rows given(rows.begin(), rows.end());
  std::ranges::transform(order, rows.begin(), [&](std::uint32_t position) { return given[position]; });
  for (std::size_t begin = 0, end = 1; end <= rows.size(); ++end) {
    if (end < rows.size() && words[order[end]] == words[order[begin]]) continue;
    if (end - begin > 1) sort_from(offset + sizeof(std::int64_t), keys, rows.subspan(begin, end - begin));
    begin = end;
  }
}

}  // namespace

// The first byte has the sign and the number of bytes that follow.
void append_term(std::string& key, Int128 number) {
  unsigned bytes = (bits_in(static_cast<Unsigned128>(number < 0 ? ~number : number)) + 7) / 8;
  key += static_cast<char>(number < 0 ? kMiddle - 1 - bytes : kMiddle + bytes);
  while (bytes-- > 0) key += static_cast<char>(static_cast<Unsigned128>(number) >> (8 * bytes));
}

void append_term(std::string& key, const ColumnVector& values, std::size_t row, bool descending, bool nulls_first) {
  if (values.is_null(row)) {
    key += nulls_first ? kNullFirst : kNullLast;
    return;
  }
  const std::size_t start = key.size();
  if (std::holds_alternative<Strings>(values.values)) {
    append_text(key, values.text(row));
  } else {
    append_term(key, values.integer(row));
  }
  for (std::size_t i = start; descending && i < key.size(); ++i) key[i] = static_cast<char>(~key[i]);
}

LengthClass length_class(Int128 start, Int128 end) {
  return static_cast<LengthClass>(
      end <= start ? 0 : bits_in(static_cast<Unsigned128>(end) - static_cast<Unsigned128>(start)));
}

Int128 earliest_start(Int128 point, LengthClass length) {
  Int128 start = 0;
  const bool overflows = length >= 127 || __builtin_sub_overflow(point, (Int128{1} << length) - 1, &start);
  return overflows ? std::numeric_limits<Int128>::min() : start;
}

Rows sorted_rows(const Strings& keys) {
  Rows rows(keys.size());
  std::iota(rows.begin(), rows.end(), 0);
  if (!std::ranges::is_sorted(keys, {}, &StringRef::view)) sort_from(0, keys, rows);
  return rows;
}

}  // namespace firn::runtime
