#pragma once

#include <optional>

#include "refresh/graph.h"
#include "refresh/records.h"
#include "storage/statement.h"

namespace firn::refresh {

/// Gives a dynamic table all its rows anew. Frozen rows stay, and so do the ids of equal rows if anything reads them.
struct Replacement {
  storage::Store& store;
  const Graph& graph;
  const Node& node;
  /// Null for the first rows, which are all written, apart from those that a backfill gives.
  const Progress* previous;
  Instant time;
  /// Whether the old rows were made by the same stages. An id then stays with its identity, as in a refresh.
  bool same_identities = false;
  /// Whether a FULL table must write, and count, only the rows that differ.
  bool net_change_only = false;

  /// `rows` has a column for each field of `target`. The counts are of all rows outside the frozen region.
  storage::RowCounts write(storage::Statement& statement, const storage::Target& target,
                           const plan::PlanRef& rows) const;

 private:
  [[nodiscard]] plan::PlanRef backfill(storage::Statement& statement) const;
  [[nodiscard]] plan::PlanRef with_row_ids(const plan::PlanRef& rows, const plan::PlanRef& old) const;
};

}  // namespace firn::refresh
