#pragma once

#include <optional>

#include "plan/plan.h"

namespace firn::plan {

/// The hidden field that holds the stamp of the write that made a row version.
inline constexpr FieldId kStampField{-1};

/// Rows to insert, update and delete in one table. No row id comes twice.
struct Changes {
  /// The row versions that are replaced or deleted. An engine that is given them need not read them.
  struct Previous {
    Column stamp;
    Columns fields;
  };

  PlanRef rows;
  /// The row id is NULL for a new row.
  Column row_id;
  /// This column is false for a row to delete.
  Column stays;
  /// There is one column for each of the table's fields.
  Columns fields;
  std::optional<Previous> previous;
  /// For a refresh stage, this column says whether the row differs in its hidden columns alone.
  std::optional<Column> hidden_only;
  /// About how many changed rows of other tables give rise to these. It is given only with `previous`, by a writer that
  /// has the table to itself, and whose scans are of committed states or of its own statement's writes.
  std::optional<std::int64_t> causes;

  /// Makes the changes from a plan whose columns are the row id, `stays` and the fields.
  static Changes by_position(const PlanRef& rows) {
    return {rows, rows->columns.at(0), rows->columns.at(1), {rows->columns.begin() + 2, rows->columns.end()}};
  }
};

}  // namespace firn::plan
