#include "columns/column_vector.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <span>

#include "engine/memory/halves.h"

namespace firn::engine::memory {
namespace {

constexpr std::size_t kPrefixBytes = 4;

bool is_narrow(Int128 value) { return value == static_cast<std::int64_t>(value); }

std::uint64_t mix(std::uint64_t bits) {
  bits = (bits ^ (bits >> 32U)) * 0xd6e8feb86659fd93;
  bits = (bits ^ (bits >> 32U)) * 0xd6e8feb86659fd93;
  return bits ^ (bits >> 32U);
}

std::uint64_t digest(std::int64_t word) { return static_cast<std::uint64_t>(word); }

std::uint64_t digest(Int128 word) {
  const auto low = static_cast<std::uint64_t>(word);
  return is_narrow(word) ? low : low ^ mix(static_cast<std::uint64_t>(word >> 64) + 2);
}

std::uint64_t digest(const Text& text) {
  if (!text.is_inline()) return std::hash<std::string_view>()(text.view());
  const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(text);
  return halves[0] ^ mix(halves[1]);
}

void hash_into(std::span<std::uint64_t> hashes, const Cells& column, std::size_t first_row, bool is_last) {
  constexpr std::uint64_t kNull = 0x5851f42d4c957f2d;
  for (std::size_t i = 0; i < hashes.size() && !column.nulls.empty(); ++i)
    hashes[i] += column.nulls[first_row + i] * kNull;
  // Keys often come in order. Those that differ only in their last bits hash close together, and so share a cache line.
  const std::uint64_t near = is_last ? 15 : 0;
  std::visit(
      [&](const auto& values) {
        for (std::size_t i = 0; i < hashes.size(); ++i) {
          const std::uint64_t bits = digest(values[first_row + i]);
          hashes[i] = mix(hashes[i] + (bits & ~near)) ^ (bits & near);
        }
      },
      column.values);
}

}  // namespace

void prefer_large_pages(void* block, std::size_t bytes) {
  constexpr std::size_t kLargePage = std::size_t{2} << 20U;
  if (std::align(kLargePage, kLargePage, block, bytes) != nullptr)
    madvise(block, bytes / kLargePage * kLargePage, MADV_HUGEPAGE);
}

Text Text::of(std::string_view bytes) {
  Text text{static_cast<std::uint32_t>(bytes.size()), {}};
  bytes.copy(text.bytes.data(), text.is_inline() ? kMostInline : kPrefixBytes);
  const char* address = bytes.data();
  if (!text.is_inline()) std::memcpy(&text.bytes[kPrefixBytes], static_cast<const void*>(&address), sizeof address);
  return text;
}

std::string_view Text::view() const {
  const char* address = bytes.data();
  if (!is_inline()) std::memcpy(static_cast<void*>(&address), &bytes[kPrefixBytes], sizeof address);
  return {address, size};
}

Text Arena::keep(const Text& text) {
  constexpr std::size_t kFirstBlock = 1024;
  constexpr std::size_t kLargestBlock = std::size_t{1} << 20U;
  if (text.is_inline()) return text;
  const std::string_view bytes = text.view();
  if (blocks_.empty() || blocks_.back().capacity() - blocks_.back().size() < bytes.size()) {
    blocks_.emplace_back().reserve(std::max(bytes.size(), std::clamp(bytes_, kFirstBlock, kLargestBlock)));
    bytes_ += blocks_.back().capacity();
  }
  Buffer<char>& block = blocks_.back();
  const std::size_t start = block.size();
  block.resize(start + bytes.size());
  bytes.copy(&block[start], bytes.size());
  return Text::of({&block[start], bytes.size()});
}

bool holds_text(const Type& type) {
  return type.kind == TypeKind::Varchar || type.kind == TypeKind::Binary || type.is_semi_structured();
}

Cells Cells::filled(const Value& value, const Type& type, std::size_t rows) {
  if (const auto* text = std::get_if<std::string>(&value)) return {Texts(rows, Text::of(*text))};
  if (const auto* truth = std::get_if<bool>(&value)) return {Words(rows, *truth ? 1 : 0)};
  if (const auto* real = std::get_if<double>(&value)) return {Words(rows, std::bit_cast<std::int64_t>(*real))};
  if (const auto* count = std::get_if<Int128>(&value))
    return is_narrow(*count) ? Cells{Words(rows, static_cast<std::int64_t>(*count))} : Cells{WideWords(rows, *count)};
  Cells cells = holds_text(type) ? Cells{Texts(rows, Text{})} : Cells{Words(rows, 0)};
  cells.nulls.assign(rows, 1);
  return cells;
}

std::size_t Cells::size() const {
  return std::visit([](const auto& all) { return all.size(); }, values);
}

std::size_t Cells::bytes() const {
  return nulls.size() + std::visit([](const auto& all) { return all.size() * sizeof all.front(); }, values);
}

bool Cells::has_null() const { return std::ranges::find(nulls, 1) != nulls.end(); }

void Cells::append(const Cells& more, Arena* arena) {
  const std::size_t start = size();
  if (!more.nulls.empty()) {
    nulls.resize(start, 0);
    nulls.insert(nulls.end(), more.nulls.begin(), more.nulls.end());
  } else if (!nulls.empty()) {
    nulls.resize(start + more.size(), 0);
  }
  if (std::holds_alternative<WideWords>(more.values)) widen();
  with_both(*this, more, [&]<class Values>(const Values& /*own*/, const Values& added) {
    auto& own = std::get<Values>(values);
    own.resize(start + added.size());
    std::ranges::copy(added, own.begin() + static_cast<std::ptrdiff_t>(start));
  });
  if (auto* texts = std::get_if<Texts>(&values); texts != nullptr && arena != nullptr) {
    for (std::size_t row = start; row < texts->size(); ++row) (*texts)[row] = arena->keep((*texts)[row]);
  }
}

void Cells::widen() {
  if (const auto* narrow = std::get_if<Words>(&values)) values = WideWords(narrow->begin(), narrow->end());
}

void Cells::narrow_if_possible() {
  const auto* wide = std::get_if<WideWords>(&values);
  if (wide != nullptr && std::ranges::all_of(*wide, is_narrow)) values = Words(wide->begin(), wide->end());
}

void Cells::clear_nulls() {
  std::visit(
      [&](auto& all) {
        for (std::size_t row = 0; row < nulls.size(); ++row) {
          if (nulls[row] != 0) all[row] = {};
        }
      },
      values);
}

Cells gather(const Cells& cells, const Rows& rows) {
  Cells result;
  std::visit(
      [&]<class Values>(const Values& from) {
        Values picked(rows.size());
        in_halves(rows.size(), [&](std::size_t begin, std::size_t end) {
          for (std::size_t i = begin; i < end; ++i)
            picked[i] = rows[i] == kNoRow ? typename Values::value_type{} : from[rows[i]];
        });
        result.values = std::move(picked);
      },
      cells.values);
  if (cells.nulls.empty() && std::ranges::count(rows, kNoRow) == 0) return result;
  result.nulls.resize(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) result.nulls[i] = rows[i] == kNoRow || cells.is_null(rows[i]) ? 1 : 0;
  return result;
}

CellsRef comparable(const CellsRef& cells, const Type& type) {
  if (type.kind != TypeKind::Float) return cells;
  Cells keys = *cells;
  // Both zeros are equal, and NaN equals itself and is above all else.
  constexpr std::int64_t kMagnitude = std::numeric_limits<std::int64_t>::max();
  for (std::int64_t& word : std::get<Words>(keys.values)) {
    if (std::isnan(std::bit_cast<double>(word))) {
      word = kMagnitude;
    } else if (word < 0) {
      word = -(word & kMagnitude);
    }
  }
  return share(std::move(keys));
}

Hashes hash_rows(const std::vector<CellsRef>& columns, std::size_t rows) {
  constexpr std::uint64_t kSeed = 0x9e3779b97f4a7c15;
  constexpr std::size_t kBlock = 2048;
  Hashes hashes(rows);
  in_halves(rows, [&](std::size_t begin, std::size_t end) {
    for (std::size_t first = begin; first < end; first += kBlock) {
      const std::span block(&hashes[first], std::min(kBlock, end - first));
      std::ranges::fill(block, kSeed);
      for (const CellsRef& column : columns) hash_into(block, *column, first, &column == &columns.back());
    }
  });
  return hashes;
}

}  // namespace firn::engine::memory
