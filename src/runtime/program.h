// The physical plan: a plan's nodes as operators, with each choice that does not depend on the data made once.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "runtime/lookup.h"
#include "runtime/operators/operators.h"

namespace firn::runtime {

struct Operator {
  plan::PlanRef plan;
  /// The operator's place in its program.
  std::size_t number = 0;
  /// An opaque operator has none.
  std::vector<const Operator*> inputs;
  /// How many operators read this one.
  int readers = 0;

  /// Whether only the column store can run it, or any part of it, as with a file, a recursion or a correlated join
  /// side.
  bool is_opaque = false;
  /// Whether the runtime can compute it from the rows of its inputs. Otherwise the column store is given those rows.
  bool can_compute = false;
  /// Whether it has about as many rows as the change has, however large the tables are.
  bool is_few = false;
  /// The scans and opaque operators that must be read whole to compute it. The runtime does that only for small tables.
  std::vector<const Operator*> read_whole;
  /// The scans of changes that it reads through nothing but filters, projections and unions.
  std::vector<const Operator*> changes;

  /// For an aggregation, these are the filters and projections that feed it alone, and then itself.
  std::vector<const Operator*> pipeline;

  std::optional<JoinCondition> condition;
  /// This is set for a join of few rows with a table in which they can be looked up.
  std::optional<Lookup> lookup;
  /// For a scan, this is the index that would hold it whole.
  std::optional<IndexShape> whole;
  RowSet no_rows;
};

/// A program never changes, so one that was compiled from a plan with placeholders serves many refreshes.
class Program {
 public:
  explicit Program(const plan::PlanRef& plan);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  [[nodiscard]] const Operator& root() const { return operators_.back(); }
  /// Each operator comes after its inputs.
  [[nodiscard]] const std::deque<Operator>& operators() const { return operators_; }
  /// Whether the column store is needed for nothing but lookups that no index serves.
  [[nodiscard]] bool is_self_contained() const;

 private:
  Operator& add(const plan::PlanRef& plan, bool is_correlated, std::map<const plan::Plan*, Operator*>& known);

  std::deque<Operator> operators_;
};

}  // namespace firn::runtime
