#pragma once

#include <functional>

#include "runtime/executor.h"
#include "runtime/transaction.h"

namespace firn::runtime {

/// Computes the rows of one transaction's plans in memory, where they are few. Each method returns nothing if the
/// column store is to run the plan after all. The rows last as long as this object and the reader.
class RowSource {
 public:
  RowSource(const Parts& parts, TableReader& reader)
      : parts_(parts), reader_(reader), workspace_{StringArena(parts.budgets.capacity().bytes), parts.counters} {}

  /// A query is run here if it reads no table, only looks keys up in large ones, or reads only hot ones.
  std::optional<RowSet> of_query(const plan::PlanRef& plan);
  /// Throws Retry if the change leads to more rows than expected.
  std::optional<RowSet> of_refresh(const plan::Changes& changes);
  /// Returns the rows of an INSERT, in order.
  std::optional<RowSet> of_insert(const plan::PlanRef& rows);
  /// If the column store has had to compute the rows, and they are many, `rows` becomes the spool that holds them.
  std::optional<RowSet> of_update(plan::PlanRef& rows);

  /// Says that the column store's transaction has something that would be lost with it, so that nothing may be tried
  /// there.
  void pin_bulk() { is_bulk_pinned_ = true; }

 private:
  [[nodiscard]] bool is_on() const;
  std::optional<RowSet> by_lookups(const plan::PlanRef& plan, bool is_query);
  std::optional<RowSet> by_speculation(const plan::PlanRef& plan, bool keeps_order);
  /// Calls `compute`. If that passes its capacity, the statement starts again and leaves all to the column store.
  RowSet or_retry(const std::function<RowSet()>& compute);

  const Parts& parts_;
  TableReader& reader_;
  Workspace workspace_;
  bool is_bulk_pinned_ = false;
};

}  // namespace firn::runtime
