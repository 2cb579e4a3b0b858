// DuckDB pushes a filter through a projection by writing the projection's expressions into it. Over a chain of
// projections the filter grows at each, and doubles at each that reads a column twice.

#pragma once

#include <unordered_map>

#include "plan/plan.h"

namespace firn::engine::duck {

/// Tracks how many terms each column of a statement would grow to in a filter. Columns are noted from the scans upward.
class Expansion {
 public:
  /// Notes a computed column. Returns true if it has grown so much that filters must be kept from passing it.
  bool needs_fence(const plan::Column& column, const plan::ExprRef& expr);
  /// Notes that columns take the values of others, by position.
  void rename(const plan::Columns& from, const plan::Columns& to);

 private:
  /// Returns how many terms the expression would gain.
  [[nodiscard]] std::size_t growth_of(const plan::ExprRef& expr) const;

  std::unordered_map<plan::ColumnId, std::size_t> growth_;
};

}  // namespace firn::engine::duck
