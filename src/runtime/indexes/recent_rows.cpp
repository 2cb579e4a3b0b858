#include "runtime/indexes/recent_rows.h"

#include <algorithm>
#include <bit>
#include <ranges>
#include <utility>

#include "runtime/indexes/sort_keys.h"

namespace firn::runtime {

// Keys often come in order. Those that differ only in their last bits have their heads in one cache line.
inline std::uint32_t& RecentRows::Chains::head_for(std::int64_t key) {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const auto bits = static_cast<std::uint64_t>(key);
  return heads_[((((bits >> 4U) * kGoldenRatio) >> 32U) ^ (bits & 15U)) & (heads_.size() - 1)];
}

void RecentRows::Chains::link(std::size_t first) {
  for (std::size_t row = first; row < entries_.size(); ++row) {
    if (row + kLookAhead < entries_.size()) __builtin_prefetch(&head_for(entries_[row + kLookAhead].key));
    entries_[row].next = std::exchange(head_for(entries_[row].key), static_cast<std::uint32_t>(row));
  }
}

void RecentRows::Chains::add(const Words& keys) {
  const std::size_t first = entries_.size();
  entries_.resize(first + keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) entries_[first + i].key = keys[i];
  if (entries_.size() <= heads_.size()) return link(first);
  heads_.assign(2 * std::bit_ceil(entries_.size()), kNoRow);
  link(0);
}

template <class Visit>
void RecentRows::Chains::probe(const Words& keys, const Visit& visit) {
  if (entries_.empty()) return;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (i + (2 * kLookAhead) < keys.size()) {
      __builtin_prefetch(&head_for(keys[i + (2 * kLookAhead)]));
      if (const std::uint32_t soon = head_for(keys[i + kLookAhead]); soon != kNoRow)
        __builtin_prefetch(&entries_[soon]);
    }
    for (std::uint32_t* link = &head_for(keys[i]); *link != kNoRow;) {
      Entry& entry = entries_[*link];
      if (entry.key == keys[i] && !visit(*link)) {
        *link = entry.next;
      } else {
        link = &entry.next;
      }
    }
  }
}

std::size_t RecentRows::Chains::bytes() const {
  return (heads_.size() * sizeof(std::uint32_t)) + (entries_.size() * sizeof(Entry));
}

class RecentRows::InOrder final : public SortedRows {
 public:
  InOrder(const RecentRows& rows, StringArena& arena) : rows_(rows), arena_(arena) {}

  [[nodiscard]] std::int64_t size() const override { return std::ssize(rows_.order_); }
  [[nodiscard]] StringRef key(std::int64_t position) const override {
    return rows_.sort_keys()[rows_.order_[position]];
  }
  [[nodiscard]] std::int64_t word(std::size_t column, std::int64_t position) const override {
    return rows_.columns_[column].words()[rows_.order_[position]];
  }
  std::int64_t next_live(std::int64_t position, std::int64_t step, std::int64_t stop) override {
    while (position * step < stop * step && rows_.is_removed_[rows_.order_[position]]) position += step;
    return position;
  }
  void read(std::size_t column, std::span<const std::uint32_t> positions, ColumnVector& to) const override {
    Rows rows(positions.size());
    std::ranges::transform(positions, rows.begin(), [&](std::uint32_t position) { return rows_.order_[position]; });
    to.append(gather(rows_.columns_[column], rows), &arena_);
  }

 private:
  const RecentRows& rows_;
  StringArena& arena_;
};

std::unique_ptr<SortedRows> RecentRows::sorted(StringArena& arena) const {
  return std::make_unique<InOrder>(*this, arena);
}

// The lists are merged from their ends, so rows that come in order move none of the earlier ones.
void RecentRows::add_to_order(const Strings& keys) {
  const auto first = static_cast<std::uint32_t>(order_.size());
  order_.resize(first + keys.size());
  auto old_end = order_.begin() + first;
  auto written = order_.end();
  const Rows added = sorted_rows(keys);
  for (const std::uint32_t row : std::views::reverse(added)) {
    const auto later =
        std::upper_bound(order_.begin(), old_end, keys[row],
                         [&](const StringRef& key, std::uint32_t old) { return key < sort_keys()[old]; });
    written = std::copy_backward(later, std::exchange(old_end, later), written);
    *--written = first + row;
  }
}

RecentRows::RecentRows(const std::vector<Type>& types, bool is_ordered) : types_(types), is_ordered_(is_ordered) {
  for (const Type& type : types) columns_.push_back(blank(type, 0));
}

void RecentRows::insert(const RowBlock& rows, const Words& words) {
  for (std::size_t i = 0; i < columns_.size(); ++i) columns_[i].append(*rows.columns[i], &strings_);
  if (is_ordered_) add_to_order(std::get<Strings>(rows.columns.back()->values));
  by_word_.add(words);
  by_id_.add(rows.columns[IndexShape::kIdColumn]->words());
  is_removed_.resize(is_removed_.size() + rows.rows);
  live_ += rows.rows;
}

void RecentRows::remove(const Words& ids) {
  by_id_.probe(ids, [&](std::uint32_t row) {
    if (!is_removed_[row]) --live_;
    is_removed_[row] = true;
    return false;
  });
  constexpr std::size_t kFewestToCompact = 1024;
  if (is_removed_.size() > (2 * live_) + kFewestToCompact) compact();
}

Rows RecentRows::live_rows() const {
  Rows live;
  for (std::uint32_t row = 0; row < is_removed_.size(); ++row) {
    if (!is_removed_[row]) live.push_back(row);
  }
  return live;
}

RowBlock RecentRows::all() const {
  const Rows live = live_rows();
  RowBlock rows{live.size()};
  for (const ColumnVector& column : columns_) rows.columns.push_back(share(gather(column, live)));
  return rows;
}

void RecentRows::compact() {
  Words words;
  for (const std::uint32_t row : live_rows()) words.push_back(by_word_.key_of(row));
  RecentRows smaller(types_, is_ordered_);
  smaller.insert(all(), words);
  *this = std::move(smaller);
}

RowBlock RecentRows::find(const Words& words, const std::vector<std::size_t>& columns, StringArena& arena) {
  Rows rows;
  by_word_.probe(words, [&](std::uint32_t row) {
    if (!is_removed_[row]) rows.push_back(row);
    return !is_removed_[row];
  });
  // The rows of one key then come as they were written.
  std::ranges::reverse(rows);
  RowBlock found{rows.size()};
  for (std::size_t i = 0; i < columns.size() && !rows.empty(); ++i) {
    ColumnVector values = gather(columns_[columns[i]], rows);
    if (auto* texts = std::get_if<Strings>(&values.values)) {
      for (StringRef& text : *texts) text = text.is_inline() ? text : arena.keep(text);
    }
    found.columns.push_back(share(std::move(values)));
  }
  return found;
}

std::size_t RecentRows::bytes() const {
  std::size_t total =
      strings_.reserved_bytes() + by_word_.bytes() + by_id_.bytes() + (order_.size() * sizeof(std::uint32_t));
  for (const ColumnVector& column : columns_) total += column.bytes();
  return total;
}

}  // namespace firn::runtime
