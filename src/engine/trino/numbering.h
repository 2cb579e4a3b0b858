// How a write numbers its new rows. One task can number a few, but a large write must not pass through one.
#pragma once

#include <functional>

#include "engine/trino/scalar/scalar.h"

namespace firn::engine::trino {

struct Numbering {
  enum class Method : std::uint8_t {
    OneTask,
    /// Every row has an id already.
    Unneeded,
    /// The column has each row's own position, which is below `positions`. No row moves between tasks.
    ByPosition,
    /// The rows are divided into buckets, and each bucket is numbered by one task. The column has a number that is near
    /// for neighbouring rows, which are so kept together in the files.
    ByBucket,
  };

  Method method = Method::OneTask;
  /// For ByBucket this may be empty, and the rows are then divided at random.
  std::optional<plan::Column> column;
  std::int64_t positions = 0;

  /// Returns the numbering for so many rows, which have no order that is worth keeping, and of which some are new.
  static Numbering of_unordered(std::int64_t rows, std::int64_t new_rows);

  /// Returns the query with whatever columns `print` needs.
  [[nodiscard]] Sql with_numbers(const Sql& rows) const;
  /// Returns an expression that differs for each row, and is at least 1.
  [[nodiscard]] Sql print() const;
  /// Returns a bound on that expression, for a write of so many rows.
  [[nodiscard]] std::int64_t highest(std::int64_t rows) const;
};

/// What is known of a table that a scan reads.
struct Extent {
  std::int64_t rows = 0;
  /// Whether kRowIdField numbers the rows from 0.
  bool has_positions = false;
  bool has_row_ids = false;
};

struct NumberedRows {
  /// The plan has the numbering's column last, if it has one.
  plan::PlanRef rows;
  Numbering numbering;
};

NumberedRows choose_numbering(const plan::PlanRef& rows, const std::function<Extent(const plan::Scan&)>& extent_of);

}  // namespace firn::engine::trino
