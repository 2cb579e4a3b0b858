// Rewrites of a refresh's plan. On Trino each statement and each stage takes a tenth of a second or more, however few
// rows it has, and the optimizer cannot estimate the size of a join.
#pragma once

#include <functional>

#include "delta/relational.h"
#include "plan/traverse.h"

namespace firn::engine::trino {

/// Returns about how many rows the table of a scan has.
using TableRows = std::function<std::int64_t(const plan::Scan&)>;

struct Folded {
  plan::PlanRef rows;
  /// The columns that are TRUE, FALSE or NULL in every row.
  delta::Replacements constants;
};

/// Folds the tests of such columns. A change that only inserts so loses the branches that handle deleted rows.
Folded fold_flags(const plan::PlanRef& plan);
/// Where a left join reads the rows that a lookup of its own keys finds in a small table, it reads the whole table.
plan::PlanRef without_small_lookups(const plan::PlanRef& plan, const TableRows& table_rows);
/// Puts the change on the right of each inner join with a table of more than `changed_rows`. Trino
/// builds its hash table from that side, and skips the other side's files by its keys.
plan::PlanRef with_change_as_build_side(const plan::PlanRef& plan, const TableRows& table_rows,
                                        std::int64_t changed_rows);

}  // namespace firn::engine::trino
