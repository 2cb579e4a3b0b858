#include "runtime/operators/groups.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>

namespace firn::runtime {

Groups::Groups(std::vector<ColumnVectorRef> keys, std::size_t rows) : keys_(std::move(keys)), of_rows_(rows) {
  constexpr std::size_t kMostSlotsAtFirst = std::size_t{1} << 20U;
  slots_.assign(std::min(std::bit_ceil((4 * rows) + 4), kMostSlotsAtFirst), kNoRow);
  const Hashes hashes = hash_rows(keys_, rows);
  for (std::uint32_t row = 0; row < rows; ++row) {
    if (row + kLookAhead < rows) prefetch(hashes[row + kLookAhead]);
    std::uint32_t& group = slots_[slot_for(hashes[row])];
    if (group != kNoRow) {
      of_rows_[row] = group;
      continue;
    }
    of_rows_[row] = group = static_cast<std::uint32_t>(count());
    first_.push_back(row);
    hashes_.push_back(hashes[row]);
    if (3 * count() > slots_.size()) grow();
  }
  if (count() < rows && drop_unequal(keys_, of_rows_)) throw Declined();
}

std::size_t Groups::slot_for(std::uint64_t hash) const {
  const std::size_t mask = slots_.size() - 1;
  // A probe's step passes a cluster of near keys, and is odd so as to reach every slot.
  constexpr std::size_t kStep = 17;
  std::size_t slot = hash & mask;
  while (slots_[slot] != kNoRow && hashes_[slots_[slot]] != hash) slot = (slot + kStep) & mask;
  return slot;
}

void Groups::grow() {
  slots_.assign(4 * slots_.size(), kNoRow);
  for (std::uint32_t group = 0; group < count(); ++group) slots_[slot_for(hashes_[group])] = group;
}

bool Groups::drop_unequal(const std::vector<ColumnVectorRef>& keys, Rows& groups) const {
  std::atomic<bool> dropped{false};
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const ColumnVector& own = *keys_[i];
    const ColumnVector& other = *keys[i];
    const bool has_nulls = !own.nulls.empty() || !other.nulls.empty();
    with_both(own, other, [&](const auto& own_values, const auto& other_values) {
      in_halves(groups.size(), [&](std::size_t begin, std::size_t end) {
        for (std::size_t row = begin; row < end; ++row) {
          if (groups[row] == kNoRow) continue;
          const std::uint32_t first = first_[groups[row]];
          if (own_values[first] == other_values[row] && (!has_nulls || own.is_null(first) == other.is_null(row)))
            continue;
          groups[row] = kNoRow;
          dropped = true;
        }
      });
    });
  }
  return dropped;
}

Rows Groups::find(const std::vector<ColumnVectorRef>& keys, std::size_t rows) const {
  const Hashes hashes = hash_rows(keys, rows);
  Rows groups(rows);
  in_halves(rows, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      if (row + kLookAhead < end) prefetch(hashes[row + kLookAhead]);
      groups[row] = slots_[slot_for(hashes[row])];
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
