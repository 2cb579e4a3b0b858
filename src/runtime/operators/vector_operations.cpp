#include "runtime/operators/vector_operations.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <limits>
#include <span>

#include "base/bytes.h"

namespace firn::runtime {
namespace {

std::uint64_t mix(std::uint64_t bits) {
  bits = (bits ^ (bits >> 32U)) * 0xd6e8feb86659fd93;
  bits = (bits ^ (bits >> 32U)) * 0xd6e8feb86659fd93;
  return bits ^ (bits >> 32U);
}

std::uint64_t digest(std::int64_t word) { return static_cast<std::uint64_t>(word); }

std::uint64_t digest(Int128 word) {
  const auto low = static_cast<std::uint64_t>(word);
  return fits_word(word) ? low : low ^ mix(static_cast<std::uint64_t>(word >> 64) + 2);
}

std::uint64_t digest(const StringRef& text) {
  if (!text.is_inline()) return hash_bytes(text.view());
  const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(text);
  return halves[0] ^ mix(halves[1]);
}

void hash_into(std::span<std::uint64_t> hashes, const ColumnVector& column, std::size_t first_row, bool is_last) {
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

Buffer<std::uint8_t> either_null(const ColumnVector& first, const ColumnVector& second) {
  if (first.nulls.empty()) return second.nulls;
  Buffer<std::uint8_t> nulls = first.nulls;
  for (std::size_t row = 0; row < second.nulls.size(); ++row) nulls[row] |= second.nulls[row];
  return nulls;
}

void scatter(const ColumnVector& values, const Rows& rows, ColumnVector& target) {
  if (values.is_wide()) target.widen();
  with_both(target, values, [&]<class Values>(const Values& /*own*/, const Values& from) {
    auto& to = std::get<Values>(target.values);
    for (std::size_t i = 0; i < rows.size(); ++i) to[rows[i]] = from[i];
  });
  if (!values.nulls.empty()) target.nulls.resize(target.size(), 0);
  for (std::size_t i = 0; i < rows.size() && !target.nulls.empty(); ++i)
    target.nulls[rows[i]] = values.is_null(i) ? 1 : 0;
}

ColumnVector gather(const ColumnVector& cells, const Rows& rows) {
  std::atomic<bool> lacks_rows{false};
  const auto picked = [&]<class Values>(const Values& all, typename Values::value_type missing) {
    Values values(rows.size());
    in_halves(rows.size(), [&](std::size_t begin, std::size_t end) {
      // Local pointers tell the compiler that a store cannot move the arrays.
      const auto* from = all.data();
      const std::uint32_t* picks = rows.data();
      auto* to = values.data();
      bool lacks = false;
      for (std::size_t i = begin; i < end; ++i) {
        lacks |= picks[i] == kNoRow;
        to[i] = picks[i] == kNoRow ? missing : from[picks[i]];
      }
      if (lacks) lacks_rows = true;
    });
    return values;
  };
  ColumnVector result = std::visit([&](const auto& values) { return ColumnVector{picked(values, {})}; }, cells.values);
  if (!cells.nulls.empty()) {
    result.nulls = picked(cells.nulls, 1);
  } else if (lacks_rows) {
    result.nulls.resize(rows.size());
    std::ranges::transform(rows, result.nulls.begin(), [](std::uint32_t row) { return row == kNoRow; });
  }
  return result;
}

ColumnVector range_of(const ColumnVector& cells, std::size_t begin, std::size_t end) {
  const auto part = [&]<class Values>(const Values& all) { return Values(all.data() + begin, all.data() + end); };
  ColumnVector result = std::visit([&](const auto& values) { return ColumnVector{part(values)}; }, cells.values);
  if (!cells.nulls.empty()) result.nulls = part(cells.nulls);
  return result;
}

ColumnVectorRef concatenated(const std::vector<ColumnVectorRef>& pieces) {
  if (pieces.size() == 1) return pieces.front();
  std::size_t rows = 0;
  for (const ColumnVectorRef& piece : pieces) rows += piece->size();
  ColumnVector all;
  std::visit([&]<class Values>(const Values& /*first*/) { all.values.emplace<Values>().reserve(rows); },
             pieces.front()->values);
  for (const ColumnVectorRef& piece : pieces) all.append(*piece);
  return share(std::move(all));
}

RowBlock concatenated(const std::vector<RowBlock>& blocks, const std::vector<Type>& types) {
  RowBlock all;
  for (const RowBlock& block : blocks) all.rows += block.rows;
  all.columns.resize(types.size());
  for (std::size_t i = 0; i < types.size(); ++i) {
    std::vector<ColumnVectorRef> pieces;
    for (const RowBlock& block : blocks) {
      if (block.rows > 0) pieces.push_back(block.columns[i]);
    }
    all.columns[i] = pieces.empty() ? share(blank(types[i], 0)) : concatenated(pieces);
  }
  return all;
}

RowBlock gather(const RowBlock& block, const Rows& rows) {
  RowBlock picked{rows.size()};
  picked.columns.reserve(block.columns.size());
  for (const ColumnVectorRef& column : block.columns) picked.columns.push_back(share(gather(*column, rows)));
  return picked;
}

ColumnVectorRef comparable(const ColumnVectorRef& cells, const Type& type) {
  if (type.kind != TypeKind::Float) return cells;
  ColumnVector keys = *cells;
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

Hashes hash_rows(const std::vector<ColumnVectorRef>& columns, std::size_t rows) {
  constexpr std::uint64_t kSeed = 0x9e3779b97f4a7c15;
  Hashes hashes(rows);
  in_blocks(rows, [&](std::size_t begin, std::size_t end) {
    const std::span block(&hashes[begin], end - begin);
    std::ranges::fill(block, kSeed);
    for (const ColumnVectorRef& column : columns) hash_into(block, *column, begin, &column == &columns.back());
  });
  return hashes;
}

}  // namespace firn::runtime
