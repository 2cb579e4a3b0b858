#pragma once

#include <functional>

#include "engine/memory/vector_operations.h"
#include "plan/expr.h"

namespace firn::engine::memory {

/// Rows, by column. A column that comes from picking or stacking rows is made when it is first read, as many never are.
/// Copies share their columns, and are for one thread.
class RowSet {
 public:
  explicit RowSet(std::size_t rows = 0) : rows_(rows) {}

  [[nodiscard]] std::size_t rows() const { return rows_; }
  /// Throws Declined if it has no such column.
  [[nodiscard]] const ColumnVectorRef& operator[](plan::ColumnId id) const;
  /// Those of several columns, as they compare.
  [[nodiscard]] std::vector<ColumnVectorRef> keys(const plan::Columns& columns) const;

  /// Each in place of any column with that id.
  void set(plan::ColumnId id, ColumnVectorRef cells);
  void set(plan::ColumnId id, const RowSet& source, plan::ColumnId source_id);
  /// The columns of a row_set with as many rows.
  void add_all(const RowSet& other);

  /// These rows, in this order. kNoRow gives one of NULLs.
  [[nodiscard]] RowSet pick(Rows rows) const;
  /// The rows of all `parts`, each of which has `columns`.
  static RowSet stack(const std::vector<RowSet>& parts, const plan::Columns& columns);

 private:
  struct Lazy {
    ColumnVectorRef cells;
    std::function<ColumnVector()> make;

    const ColumnVectorRef& get();
  };
  using LazyRef = std::shared_ptr<Lazy>;

  [[nodiscard]] const LazyRef& find(plan::ColumnId id) const;
  void put(plan::ColumnId id, LazyRef column);

  std::size_t rows_;
  std::vector<std::pair<plan::ColumnId, LazyRef>> columns_;
};

}  // namespace firn::engine::memory
