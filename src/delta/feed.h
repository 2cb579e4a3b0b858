#pragma once

#include <vector>

#include "delta/change.h"

// A table's or view's changes as a user reads them, from CHANGES or a stream. Each plan has the query's columns, and
// then whether the row is inserted, whether it is half of an update, and 40 hexadecimal digits that name it for life.
namespace firn::delta {

class Feed {
 public:
  /// Throws NoRule if maintaining the query would need stored state, as an aggregate does.
  explicit Feed(const plan::PlanRef& query);

  [[nodiscard]] plan::PlanRef net_changes(const Interval& interval) const;
  /// Returns the net changes when the query at the start was `earlier`, which has other values in its audit columns. It
  /// compares all the rows.
  [[nodiscard]] plan::PlanRef changes_since(const Feed& earlier, const Interval& interval) const;
  /// Returns all the rows at the end of the interval, as inserts.
  [[nodiscard]] plan::PlanRef all_rows(const Interval& interval) const;

  /// Returns the last state of each physical table that held a scan's rows during the interval.
  using StorageStates = std::function<std::vector<plan::TableState>(const plan::Scan&)>;
  /// Returns the rows inserted in the interval, as they first were, whatever became of them. Throws NoRule for an outer
  /// join.
  [[nodiscard]] plan::PlanRef appended_rows(const Interval& interval, const StorageStates& states) const;

 private:
  [[nodiscard]] plan::PlanRef output(const plan::PlanRef& rows, const plan::ExprRef& inserted,
                                     const plan::ExprRef& is_update) const;

  plan::Columns columns_;
  RefreshStage stage_;
};

}  // namespace firn::delta
