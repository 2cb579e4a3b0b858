#include "runtime/operators/groups.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>
#include <utility>

namespace firn::runtime {

Groups::Groups(std::vector<ColumnVectorRef> keys, std::size_t rows)
    : keys_(std::move(keys)), coding_(keys_, rows), of_rows_(rows) {
  while (!group_by_codes()) {
    if (coding_.is_hash()) throw Declined();
    coding_ = KeyCoding(keys_.size());
  }
}

// Keys often come in order. Those that differ only in their last bits have their slots in one cache line.
inline std::size_t Groups::home_of(std::uint64_t code) const {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const std::uint64_t scattered = ((code >> 4U) * kGoldenRatio) >> std::countl_zero(slots_.size());
  return (is_direct_ ? code : scattered ^ (code & 15U)) & (slots_.size() - 1);
}

inline std::size_t Groups::slot_for(std::uint64_t code) const {
  // A probe's step passes a cluster of near keys, and is odd so as to reach every slot.
  constexpr std::size_t kStep = 17;
  std::size_t slot = home_of(code);
  while (!is_direct_ && slots_[slot] != kNoRow && codes_[slots_[slot]] != code)
    slot = (slot + kStep) & (slots_.size() - 1);
  return slot;
}

bool Groups::group_by_codes() {
  constexpr std::size_t kMostSlotsAtFirst = std::size_t{1} << 21U;
  const std::size_t rows = of_rows_.size();
  const std::size_t hash_slots = std::bit_ceil((3 * rows) + 4);
  is_direct_ = std::cmp_less_equal(coding_.bits(), std::bit_width(hash_slots));
  slots_.assign(is_direct_ ? std::size_t{1} << coding_.bits() : std::min(hash_slots, kMostSlotsAtFirst), kNoRow);
  // The groups' codes take the place of the rows', which are always read first.
  codes_ = coding_.codes(keys_, rows);
  first_.resize(rows);
  std::uint32_t groups = 0;
  for (std::uint32_t row = 0; row < rows; ++row) {
    if (row + kLookAhead < rows) __builtin_prefetch(&slots_[home_of(codes_[row + kLookAhead])]);
    const std::uint64_t code = codes_[row];
    std::uint32_t& group = slots_[slot_for(code)];
    if (group != kNoRow) {
      of_rows_[row] = group;
      continue;
    }
    first_[groups] = row;
    codes_[groups] = code;
    of_rows_[row] = group = groups++;
    if (!is_direct_ && 3 * std::size_t{groups} > slots_.size()) grow(groups);
  }
  first_.resize(groups);
  return groups == rows || !drop_unequal(keys_, of_rows_);
}

void Groups::grow(std::uint32_t groups) {
  slots_.assign(4 * slots_.size(), kNoRow);
  for (std::uint32_t group = 0; group < groups; ++group) slots_[slot_for(codes_[group])] = group;
}

bool Groups::drop_unequal(const std::vector<ColumnVectorRef>& keys, Rows& groups) const {
  std::atomic<bool> dropped{false};
  for (const std::size_t i : coding_.inexact_keys()) {
    const ColumnVector& own = *keys_[i];
    const ColumnVector& other = *keys[i];
    const bool has_nulls = !own.nulls.empty() || !other.nulls.empty();
    with_both(own, other, [&](const auto& own_values, const auto& other_values) {
      in_halves(groups.size(), [&](std::size_t begin, std::size_t end) {
        bool found = false;
        for (std::size_t row = begin; row < end; ++row) {
          if (groups[row] == kNoRow) continue;
          const std::uint32_t first = first_[groups[row]];
          if (own_values[first] == other_values[row] && (!has_nulls || own.is_null(first) == other.is_null(row)))
            continue;
          groups[row] = kNoRow;
          found = true;
        }
        if (found) dropped = true;
      });
    });
  }
  return dropped;
}

Rows Groups::find(const std::vector<ColumnVectorRef>& keys, std::size_t rows) const {
  const Codes codes = coding_.codes(keys, rows);
  Rows groups(rows);
  in_halves(rows, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      if (row + kLookAhead < end) __builtin_prefetch(&slots_[home_of(codes[row + kLookAhead])]);
      groups[row] = codes[row] >= kOutOfRange ? kNoRow : slots_[slot_for(codes[row])];
    }
  });
  drop_unequal(keys, groups);
  return groups;
}

Groups::Members Groups::members() const {
  Members members{Rows(of_rows_.size()), Rows(count() + 1, 0)};
  for (const std::uint32_t group : of_rows_) ++members.starts[group];
  std::partial_sum(members.starts.begin(), members.starts.end(), members.starts.begin());
  for (auto row = static_cast<std::uint32_t>(of_rows_.size()); row-- > 0;)
    members.rows[--members.starts[of_rows_[row]]] = row;
  return members;
}

}  // namespace firn::runtime
