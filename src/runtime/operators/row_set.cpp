#include "runtime/operators/row_set.h"

#include <algorithm>
#include <utility>

#include "plan/traverse.h"

namespace firn::runtime {

const ColumnVectorRef& RowSet::Lazy::get() {
  if (cells) return cells;
  if (picks) {
    cells = share(gather(*sources.front()->get(), *picks));
  } else {
    std::vector<ColumnVectorRef> pieces;
    pieces.reserve(sources.size());
    for (const LazyRef& source : sources) pieces.push_back(source->get());
    cells = concatenated(pieces);
  }
  sources.clear();
  picks.reset();
  return cells;
}

std::size_t RowSet::Lazy::size() const {
  if (cells || picks) return cells ? cells->size() : picks->size();
  std::size_t rows = 0;
  for (const LazyRef& source : sources) rows += source->size();
  return rows;
}

void RowSet::Lazy::settle() {
  for (const LazyRef& source : sources) picks ? void(source->get()) : source->settle();
}

ColumnVectorRef RowSet::Lazy::slice(std::size_t begin, std::size_t end) const {
  if (cells) return share(range_of(*cells, begin, end));
  if (picks) return share(gather(*sources.front()->cells, Rows(picks->data() + begin, picks->data() + end)));
  std::vector<ColumnVectorRef> pieces;
  std::size_t start = 0;
  for (const LazyRef& source : sources) {
    const std::size_t stop = start + source->size();
    if (start < end && stop > begin)
      pieces.push_back(source->slice(std::max(begin, start) - start, std::min(end, stop) - start));
    start = stop;
  }
  return concatenated(pieces);
}

RowSet::RowSet(const RowBlock& block, const plan::Columns& columns) : RowSet(block.rows, columns.size()) {
  for (std::size_t i = 0; i < columns.size(); ++i) add(columns[i].id, block.columns[i]);
}

const RowSet::LazyRef& RowSet::find(plan::ColumnId id) const {
  const auto found = std::ranges::lower_bound(columns_, id, {}, &Entry::first);
  if (found == columns_.end() || found->first != id) throw Declined();
  return found->second;
}

void RowSet::insert(plan::ColumnId id, LazyRef column) {
  const bool is_last = columns_.empty() || columns_.back().first <= id;
  columns_.emplace(is_last ? columns_.end() : std::ranges::upper_bound(columns_, id, {}, &Entry::first), id,
                   std::move(column));
}

const ColumnVectorRef& RowSet::operator[](plan::ColumnId id) const { return find(id)->get(); }

std::vector<ColumnVectorRef> RowSet::keys(const plan::Columns& columns) const {
  std::vector<ColumnVectorRef> all;
  all.reserve(columns.size());
  for (const plan::Column& column : columns) all.push_back(comparable((*this)[column.id], column.type));
  return all;
}

RowBlock RowSet::block(const plan::Columns& columns) const {
  RowBlock block{rows_};
  block.columns.reserve(columns.size());
  for (const plan::Column& column : columns) block.columns.push_back((*this)[column.id]);
  return block;
}

void RowSet::set(plan::ColumnId id, ColumnVectorRef cells) {
  std::erase_if(columns_, [&](const auto& entry) { return entry.first == id; });
  add(id, std::move(cells));
}

void RowSet::add(plan::ColumnId id, ColumnVectorRef cells) {
  insert(id, std::make_shared<Lazy>(Lazy{std::move(cells)}));
}

void RowSet::add(plan::ColumnId id, const RowSet& source, plan::ColumnId source_id) {
  insert(id, source.find(source_id));
}

void RowSet::add_all(const RowSet& other) {
  std::vector<Entry> all;
  all.reserve(columns_.size() + other.columns_.size());
  std::merge(std::make_move_iterator(columns_.begin()), std::make_move_iterator(columns_.end()), other.columns_.begin(),
             other.columns_.end(), std::back_inserter(all),
             [](const Entry& a, const Entry& b) { return a.first < b.first; });
  columns_ = std::move(all);
}

RowSet RowSet::pick(Rows rows) const {
  bool picks_all = rows.size() == rows_;
  for (std::size_t i = 0; picks_all && i < rows_; ++i) picks_all = rows[i] == i;
  if (picks_all) return *this;
  RowSet result(rows.size(), columns_.size());
  const auto picks = std::make_shared<const Rows>(std::move(rows));
  for (const auto& [id, column] : columns_)
    result.columns_.emplace_back(id, std::make_shared<Lazy>(Lazy{nullptr, {column}, picks}));
  return result;
}

RowSet RowSet::pick_for(const plan::ExprRef& expr, Rows rows) const {
  constexpr std::size_t kFewColumns = 16;
  if (columns_.size() <= kFewColumns) return pick(std::move(rows));
  RowSet read(rows_);
  // Variables have negative ids, and so come first.
  for (auto entry = columns_.begin(); entry != columns_.end() && entry->first < plan::ColumnId{}; ++entry)
    read.columns_.push_back(*entry);
  for (const plan::ColumnId id : plan::columns_read(expr)) read.add(id, *this, id);
  return read.pick(std::move(rows));
}

void RowSet::settle(const plan::Columns& columns) const {
  for (const plan::Column& column : columns) find(column.id)->settle();
}

RowSet RowSet::slice(const plan::Columns& columns, std::size_t begin, std::size_t end) const {
  RowSet result(end - begin, columns.size());
  for (const plan::Column& column : columns) result.add(column.id, find(column.id)->slice(begin, end));
  return result;
}

RowSet RowSet::stack(const std::vector<RowSet>& parts, const plan::Columns& columns) {
  RowSet result(0, columns.size());
  for (const RowSet& part : parts) result.rows_ += part.rows_;
  for (const plan::Column& column : columns) {
    Lazy whole;
    for (const RowSet& part : parts) {
      if (part.rows_ > 0) whole.sources.push_back(part.find(column.id));
    }
    if (whole.sources.empty()) whole.cells = share(blank(column.type, 0));
    result.insert(column.id, std::make_shared<Lazy>(std::move(whole)));
  }
  return result;
}

}  // namespace firn::runtime
