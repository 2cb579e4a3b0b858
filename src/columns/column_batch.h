#pragma once

#include <iosfwd>
#include <vector>

#include "columns/column_vector.h"

namespace firn {

/// A batch holds rows by column, which for many rows is several times smaller and quicker than a Row for each.
struct ColumnBatch {
  std::vector<ColumnVector> columns;
  /// Owns the long strings of all the columns.
  StringArena strings;

  static ColumnBatch of(const std::vector<Row>& rows, std::size_t width);
  [[nodiscard]] std::size_t rows() const { return columns.empty() ? 0 : columns.front().size(); }
  [[nodiscard]] std::size_t bytes() const;
  void add(const Row& row);
  void append_to(std::vector<Row>& out, const std::vector<Type>& types) const;
  /// Removes the rows and keeps the columns.
  void clear();

  /// Writes the batch in a form that only this process need read back.
  void write(std::ostream& file) const;
  /// The caller must check the stream afterwards: if it has failed, the batch is incomplete.
  static ColumnBatch read(std::istream& file, std::size_t width);
};

}  // namespace firn
