#pragma once

#include <functional>

#include "engine/memory/vector_operations.h"
#include "plan/expr.h"

namespace firn::engine::memory {

/// The rows of a plan node: a column vector for each column id. A column that comes from picking or stacking rows is
/// made when it is first read, as many never are. Copies share their columns, and are for one thread.
class RowSet {
 public:
  explicit RowSet(std::size_t rows = 0) : rows_(rows) {}

  [[nodiscard]] std::size_t rows() const { return rows_; }
  /// Throws Declined if there is no such column.
  [[nodiscard]] const ColumnVectorRef& operator[](plan::ColumnId id) const;
  /// Returns these columns in the form in which they compare.
  [[nodiscard]] std::vector<ColumnVectorRef> keys(const plan::Columns& columns) const;

  /// Each of these replaces any column that has the id.
  void set(plan::ColumnId id, ColumnVectorRef cells);
  void set(plan::ColumnId id, const RowSet& source, plan::ColumnId source_id);
  /// Adds the columns of a row set that has as many rows.
  void add_all(const RowSet& other);

  /// Returns these rows, in this order. kNoRow gives a row of NULLs.
  [[nodiscard]] RowSet pick(Rows rows) const;
  /// Returns the rows of all `parts`, each of which has `columns`.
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
