#pragma once

#include "columns/row_block.h"
#include "plan/expr.h"
#include "runtime/operators/vector_operations.h"

namespace firn::runtime {

/// The rows of a plan node: a column vector for each column id. A column that comes from picking or stacking rows is
/// made when it is first read, as many never are. Copies share their columns, and are for one thread.
class RowSet {
 public:
  explicit RowSet(std::size_t rows = 0, std::size_t expected_columns = 0) : rows_(rows) {
    columns_.reserve(expected_columns);
  }
  /// The block has a column for each of `columns`.
  RowSet(const RowBlock& block, const plan::Columns& columns);

  [[nodiscard]] std::size_t rows() const { return rows_; }
  /// Throws Declined if there is no such column.
  [[nodiscard]] const ColumnVectorRef& operator[](plan::ColumnId id) const;
  /// Returns these columns in the form in which they compare.
  [[nodiscard]] std::vector<ColumnVectorRef> keys(const plan::Columns& columns) const;

  [[nodiscard]] RowBlock block(const plan::Columns& columns) const;

  /// Replaces any column that has the id.
  void set(plan::ColumnId id, ColumnVectorRef cells);
  /// Each of these adds a column under an id that is new to the set.
  void add(plan::ColumnId id, ColumnVectorRef cells);
  void add(plan::ColumnId id, const RowSet& source, plan::ColumnId source_id);
  /// Adds the columns of a row set that has as many rows.
  void add_all(const RowSet& other);

  /// Returns these rows, in this order. kNoRow gives a row of NULLs.
  [[nodiscard]] RowSet pick(Rows rows) const;
  /// Like `pick`, but may leave out the columns that the expression does not read.
  [[nodiscard]] RowSet pick_for(const plan::ExprRef& expr, Rows rows) const;
  /// Readies these columns for `slice`.
  void settle(const plan::Columns& columns) const;
  /// Returns a copy of a range of the rows. Several threads may take slices at once.
  [[nodiscard]] RowSet slice(const plan::Columns& columns, std::size_t begin, std::size_t end) const;
  /// Returns the rows of all `parts`, each of which has `columns`.
  static RowSet stack(const std::vector<RowSet>& parts, const plan::Columns& columns);

 private:
  struct Lazy {
    ColumnVectorRef cells;
    /// Until it is made, the column is either the rows `picks` of one source, or else all the sources end to end.
    std::vector<std::shared_ptr<Lazy>> sources;
    std::shared_ptr<const Rows> picks;

    const ColumnVectorRef& get();
    [[nodiscard]] std::size_t size() const;
    /// Makes all the columns from which this one picks rows.
    void settle();
    /// Returns a range of the rows of a settled column.
    [[nodiscard]] ColumnVectorRef slice(std::size_t begin, std::size_t end) const;
  };
  using LazyRef = std::shared_ptr<Lazy>;
  using Entry = std::pair<plan::ColumnId, LazyRef>;

  [[nodiscard]] const LazyRef& find(plan::ColumnId id) const;
  void insert(plan::ColumnId id, LazyRef column);

  std::size_t rows_;
  /// The columns are in the order of their ids.
  std::vector<Entry> columns_;
};

}  // namespace firn::runtime
