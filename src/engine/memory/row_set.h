#pragma once

#include <functional>

#include "columns/column_vector.h"
#include "plan/expr.h"

namespace firn::engine::memory {

/// Rows, by column. A column that comes from picking or stacking rows is made when it is first read, as many never are.
/// Copies share their columns, and are for one thread.
class Frame {
 public:
  explicit Frame(std::size_t rows = 0) : rows_(rows) {}

  [[nodiscard]] std::size_t rows() const { return rows_; }
  /// Throws Declined if it has no such column.
  [[nodiscard]] const CellsRef& operator[](plan::ColumnId id) const;
  /// Those of several columns, as they compare.
  [[nodiscard]] std::vector<CellsRef> keys(const plan::Columns& columns) const;

  /// Each in place of any column with that id.
  void set(plan::ColumnId id, CellsRef cells);
  void set(plan::ColumnId id, const Frame& source, plan::ColumnId source_id);
  /// The columns of a frame with as many rows.
  void add_all(const Frame& other);

  /// These rows, in this order. kNoRow gives one of NULLs.
  [[nodiscard]] Frame pick(Rows rows) const;
  /// The rows of all `parts`, each of which has `columns`.
  static Frame stack(const std::vector<Frame>& parts, const plan::Columns& columns);

 private:
  struct Lazy {
    CellsRef cells;
    std::function<Cells()> make;

    const CellsRef& get();
  };
  using LazyRef = std::shared_ptr<Lazy>;

  [[nodiscard]] const LazyRef& find(plan::ColumnId id) const;
  void put(plan::ColumnId id, LazyRef column);

  std::size_t rows_;
  std::vector<std::pair<plan::ColumnId, LazyRef>> columns_;
};

}  // namespace firn::engine::memory
