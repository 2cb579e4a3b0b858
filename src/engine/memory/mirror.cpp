#include "engine/memory/mirror.h"

#include <algorithm>
#include <bit>

#include "base/error.h"

namespace firn::engine::memory {
namespace {

std::uint32_t tag_of(std::uint64_t hash) { return static_cast<std::uint32_t>(hash >> 32U); }

ColumnVector without_negative_zeros(ColumnVector floats) {
  floats.clear_negative_zeros();
  return floats;
}

}  // namespace

Mirror::Mirror(const std::map<FieldId, Type>& types, const std::set<KeyFields>& keys, std::size_t expected_rows)
    : types_(types), room_(expected_rows + (expected_rows / 4) + 4096) {
  // Memory that is not yet touched costs nothing, and saves a refresh from moving a column.
  const std::size_t reserved = 2 * expected_rows;
  for (const auto& [field, type] : types) {
    columns_[field] = ColumnVector::filled({}, type, 0);
    std::visit([&](auto& values) { values.reserve(reserved); }, columns_[field].values);
  }
  indexes_[{kRowIdField}];
  for (const KeyFields& key : keys) {
    if (!key.empty()) indexes_[key];
  }
  for (auto& [key, index] : indexes_) {
    index.heads.assign(std::bit_ceil(room_ * 3 / 4), kNoRow);
    index.entries.reserve(reserved);
  }
}

void Mirror::insert(const FieldRows& rows) {
  const std::size_t count = rows.row_set.rows();
  const auto cells_of = [&](FieldId field) {
    return rows.row_set[rows.columns.at(std::ranges::find(rows.fields, field) - rows.fields.begin()).id];
  };
  for (auto& [field, column] : columns_) {
    if (types_.at(field).kind == TypeKind::Float) {
      column.append(without_negative_zeros(*cells_of(field)));
    } else {
      column.append(*cells_of(field), &arena_);
    }
  }
  for (auto& [key, index] : indexes_) {
    std::vector<ColumnVectorRef> values;
    for (const FieldId field : key) values.push_back(comparable(cells_of(field), types_.at(field)));
    const Hashes hashes = hash_rows(values, count);
    const std::size_t mask = index.heads.size() - 1;
    for (std::size_t i = 0; i < count; ++i) {
      if (i + kLookAhead < count) __builtin_prefetch(&index.heads[hashes[i + kLookAhead] & mask]);
      const auto row = static_cast<std::uint32_t>(index.entries.size());
      index.entries.push_back({std::exchange(index.heads[hashes[i] & mask], row), tag_of(hashes[i])});
    }
  }
  removed_.resize(removed_.size() + count);
  live_ += count;
}

template <class Visit>
void Mirror::probe(Index& index, const Hashes& hashes, const Visit& visit) {
  const std::size_t mask = index.heads.size() - 1;
  for (std::size_t i = 0; i < hashes.size(); ++i) {
    if (i + (2 * kLookAhead) < hashes.size()) {
      __builtin_prefetch(&index.heads[hashes[i + (2 * kLookAhead)] & mask]);
      const std::uint32_t soon = index.heads[hashes[i + kLookAhead] & mask];
      if (soon != kNoRow) __builtin_prefetch(&index.entries[soon]);
    }
    for (std::uint32_t* link = &index.heads[hashes[i] & mask]; *link != kNoRow;) {
      Index::Entry& entry = index.entries[*link];
      if (removed_[*link]) {
        *link = entry.next;
        continue;
      }
      if (entry.tag == tag_of(hashes[i])) visit(*link, i);
      link = &entry.next;
    }
  }
}

void Mirror::remove(const ColumnVectorRef& row_ids) {
  const Words& wanted = row_ids->words();
  const Words& ids = columns_.at(kRowIdField).words();
  Rows rows;
  Rows positions;
  probe(indexes_.at({kRowIdField}), hash_rows({row_ids}, wanted.size()), [&](std::uint32_t row, std::size_t i) {
    rows.push_back(row);
    positions.push_back(static_cast<std::uint32_t>(i));
  });
  const std::size_t before = live_;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (ids[rows[i]] != wanted[positions[i]]) continue;
    removed_[rows[i]] = true;
    --live_;
  }
  if (before - live_ != wanted.size()) throw internal_error("A table's copy in memory lacks a row.");
}

bool Mirror::covers(const std::vector<FieldId>& fields, const KeyFields& key) const {
  return (key.empty() || indexes_.contains(key)) &&
         std::ranges::all_of(fields, [&](FieldId field) { return columns_.contains(field); });
}

Rows Mirror::find(const KeyFields& key, const std::vector<ColumnVectorRef>& values, std::size_t count) {
  Rows rows;
  if (key.empty()) {
    for (std::uint32_t row = 0; row < removed_.size(); ++row) {
      if (!removed_[row]) rows.push_back(row);
    }
    return rows;
  }
  probe(indexes_.at(key), hash_rows(values, count), [&](std::uint32_t row, std::size_t) { rows.push_back(row); });
  // Two values may lead to one row. Many rows are put in order sooner by marking them than by sorting them.
  constexpr std::size_t kBits = 64;
  if (rows.size() < removed_.size() / (16 * kBits)) {
    std::ranges::sort(rows);
    rows.erase(std::ranges::unique(rows).begin(), rows.end());
    return rows;
  }
  std::vector<std::uint64_t> marks((removed_.size() / kBits) + 1);
  for (const std::uint32_t row : rows) marks[row / kBits] |= std::uint64_t{1} << (row % kBits);
  rows.clear();
  for (std::size_t word = 0; word < marks.size(); ++word) {
    for (std::uint64_t bits = marks[word]; bits != 0; bits &= bits - 1)
      rows.push_back(static_cast<std::uint32_t>((word * kBits) + std::countr_zero(bits)));
  }
  return rows;
}

RowSet Mirror::read(const Rows& rows, const std::vector<FieldId>& fields, const plan::Columns& columns) const {
  RowSet row_set(rows.size());
  for (std::size_t i = 0; i < fields.size(); ++i)
    row_set.set(columns[i].id, share(gather(columns_.at(fields[i]), rows)));
  return row_set;
}

std::size_t Mirror::bytes() const {
  std::size_t total = arena_.reserved_bytes();
  for (const auto& [field, column] : columns_) total += column.bytes();
  for (const auto& [key, index] : indexes_)
    total += (index.heads.size() * sizeof(std::uint32_t)) + (index.entries.size() * sizeof(Index::Entry));
  return total;
}

bool Mirror::needs_rebuild() const { return removed_.size() > room_; }

}  // namespace firn::engine::memory
