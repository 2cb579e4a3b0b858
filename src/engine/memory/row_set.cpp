#include "engine/memory/row_set.h"

#include <algorithm>
#include <utility>

namespace firn::engine::memory {

const ColumnVectorRef& RowSet::Lazy::get() {
  if (!cells) cells = share(std::exchange(make, nullptr)());
  return cells;
}

const RowSet::LazyRef& RowSet::find(plan::ColumnId id) const {
  for (const auto& [own, column] : columns_) {
    if (own == id) return column;
  }
  throw Declined();
}

void RowSet::put(plan::ColumnId id, LazyRef column) {
  std::erase_if(columns_, [&](const auto& entry) { return entry.first == id; });
  columns_.emplace_back(id, std::move(column));
}

const ColumnVectorRef& RowSet::operator[](plan::ColumnId id) const { return find(id)->get(); }

std::vector<ColumnVectorRef> RowSet::keys(const plan::Columns& columns) const {
  std::vector<ColumnVectorRef> all;
  all.reserve(columns.size());
  for (const plan::Column& column : columns) all.push_back(comparable((*this)[column.id], column.type));
  return all;
}

void RowSet::set(plan::ColumnId id, ColumnVectorRef cells) { put(id, std::make_shared<Lazy>(Lazy{std::move(cells)})); }

void RowSet::set(plan::ColumnId id, const RowSet& source, plan::ColumnId source_id) { put(id, source.find(source_id)); }

void RowSet::add_all(const RowSet& other) {
  for (const auto& [id, column] : other.columns_) put(id, column);
}

RowSet RowSet::pick(Rows rows) const {
  bool picks_all = rows.size() == rows_;
  for (std::size_t i = 0; picks_all && i < rows_; ++i) picks_all = rows[i] == i;
  if (picks_all) return *this;
  RowSet result(rows.size());
  const auto picks = std::make_shared<const Rows>(std::move(rows));
  for (const auto& entry : columns_) {
    const auto make = [column = entry.second, picks] { return gather(*column->get(), *picks); };
    result.columns_.emplace_back(entry.first, std::make_shared<Lazy>(Lazy{nullptr, make}));
  }
  return result;
}

RowSet RowSet::stack(const std::vector<RowSet>& parts, const plan::Columns& columns) {
  RowSet result;
  for (const RowSet& part : parts) result.rows_ += part.rows_;
  for (const plan::Column& column : columns) {
    std::vector<LazyRef> pieces;
    for (const RowSet& part : parts) {
      if (part.rows_ > 0) pieces.push_back(part.find(column.id));
    }
    const auto make = [pieces, type = column.type, rows = result.rows_] {
      ColumnVector all = ColumnVector::filled({}, type, 0);
      std::visit([&](auto& values) { values.reserve(rows); }, all.values);
      for (const LazyRef& piece : pieces) all.append(*piece->get());
      return all;
    };
    result.put(column.id, pieces.size() == 1 ? pieces.front() : std::make_shared<Lazy>(Lazy{nullptr, make}));
  }
  return result;
}

}  // namespace firn::engine::memory
