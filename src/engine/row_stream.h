// The two ways in which an engine hands over a query's rows: as Rows, or in a column batch.
#pragma once

#include <functional>
#include <vector>

#include "types/value.h"

namespace firn {
struct ColumnBatch;
}  // namespace firn

namespace firn::engine {

/// A sink is called each time that rows were added to the batch. It clears the batch when it has taken them.
using BatchSink = std::function<void(ColumnBatch&)>;

/// The rows of a running query, with values in the plan's column types.
class RowStream {
 public:
  virtual ~RowStream() = default;
  /// Returns the next rows, or none at the end. Throws if the query fails.
  virtual std::vector<Row> next() = 0;

  /// Returns all the rows that are left.
  std::vector<Row> drain() {
    std::vector<Row> rows;
    for (std::vector<Row> batch = next(); !batch.empty(); batch = next()) {
      rows.insert(rows.end(), std::make_move_iterator(batch.begin()), std::make_move_iterator(batch.end()));
    }
    return rows;
  }
};

}  // namespace firn::engine
