#pragma once

#include <optional>

#include "refresh/graph.h"
#include "refresh/history/records.h"
#include "storage/statement.h"

namespace firn::refresh {

/// Rewrites all of a dynamic table's rows. Frozen rows stay, and equal rows keep their ids if the table has consumers.
struct Replacement {
  storage::Store& store;
  const Graph& graph;
  const Node& node;
  /// This is null for the first refresh, which writes all rows apart from those that a backfill gives.
  const Progress* previous;
  Instant time;
  /// Whether the old rows were made by the same refresh stages. A row then keeps its id, as in an incremental refresh.
  bool same_identities = false;
  /// Whether a FULL table must write, and count, only the rows that differ.
  bool net_change_only = false;

  /// `rows` has a column for each field of `target`. The counts are of all rows outside the frozen region.
  storage::RowCounts write(storage::Statement& statement, const storage::Target& target,
                           const plan::PlanRef& rows) const;
  /// Returns the rows of BACKFILL FROM, with a last column of row ids that is NULL.
  [[nodiscard]] plan::PlanRef backfill(storage::Statement& statement) const;

 private:
  [[nodiscard]] plan::PlanRef with_row_ids(const plan::PlanRef& rows, const plan::PlanRef& old) const;
};

}  // namespace firn::refresh
