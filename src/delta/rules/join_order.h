#pragma once

#include "delta/rules/inner_joins.h"

namespace firn::delta {

struct JoinStep {
  std::size_t leaf = 0;
  /// The conditions that can first be tested with this leaf.
  plan::ExprRef on;
};

/// Orders the joins of a graph from one of its leaves outwards, so that the rows in between stay few.
class JoinOrder {
 public:
  JoinOrder(const JoinGraph& graph, const RowsOfScan& rows_of);

  /// Returns a step for each other leaf.
  [[nodiscard]] std::vector<JoinStep> from(std::size_t first) const;

 private:
  struct Size {
    double rows = 1;
    /// The share of the rows that passes the leaf's filters.
    double share = 1;
  };
  /// Columns that the conditions make equal, directly or through each other.
  struct Class {
    plan::Columns columns;
    /// A guess of how many different values they have: the rows of the smallest table that has one of them.
    double values = 0;
  };

  static Size size_of(const plan::PlanRef& plan, const RowsOfScan& rows_of);
  void equate(const plan::Column& first, const plan::Column& second);
  /// Returns the conditions, stated or implied, between a leaf and the columns that are `known`.
  [[nodiscard]] plan::Exprs links(const plan::ColumnSet& known, std::size_t leaf) const;
  /// Returns a guess of how many rows of a leaf each joined row matches.
  [[nodiscard]] double fan_out(const plan::ColumnSet& known, std::size_t leaf) const;

  const JoinGraph& graph_;
  std::vector<plan::ColumnSet> columns_;
  std::vector<Size> sizes_;
  std::vector<Class> classes_;
};

}  // namespace firn::delta
