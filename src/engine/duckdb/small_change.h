#pragma once

#include <deque>

#include "base/optimizations.h"
#include "engine/duckdb/lookup.h"
#include "engine/duckdb/mirror_access.h"
#include "engine/duckdb/printer.h"
#include "plan/traverse.h"

namespace firn::engine::duck {

/// Computes the plan of a small change with its spools in memory. Each node runs in memory if it can and its inputs are
/// few. DuckDB reads the tables, and runs every other node, with its inputs offered to it.
class SmallChange {
 public:
  SmallChange(Connection& connection, const Tables& tables, MirrorAccess& mirror_access, Optimizations optimizations,
              Capacity capacity, std::int64_t causes);

  /// The rows stay valid while this object lives. Throws OverCapacity.
  memory::RowSet rows_of(const plan::PlanRef& plan) { return run(rewrite_(plan)); }

 private:
  plan::PlanRef step(const plan::PlanRef& node);
  /// Returns a spool that stands for these rows.
  plan::PlanRef hold(const plan::PlanRef& plan, memory::RowSet rows);

  void find_shared(const plan::PlanRef& plan, std::set<plan::PlanRef>& seen);
  bool is_few(const plan::PlanRef& plan);
  bool runs_here(const plan::PlanRef& plan);
  bool rereads(const plan::PlanRef& plan);
  std::optional<Lookup> lookup_in(const plan::Plan& plan);
  memory::Mirror* mirror_for(const Lookup& lookup);

  memory::RowSet run(const plan::PlanRef& plan);
  memory::RowSet run_here(const plan::PlanRef& plan);
  [[nodiscard]] std::size_t most_rows(const plan::Plan& plan) const;
  memory::RowSet fetch(const plan::PlanRef& plan);
  memory::RowSet look_up(const Lookup& lookup);
  /// Returns the lookup's table, with only the rows that it may want.
  plan::PlanRef narrowed(const Lookup& lookup);
  // Returns the scan's wanted rows, or null if the table has no mirror.
  plan::PlanRef from_mirror(const Lookup& lookup, const WantedKeys& wanted);
  plan::PlanRef from_table(const Lookup& lookup, const WantedKeys& wanted);
  /// Returns the plan for DuckDB to run, with the parts that are better done in memory already computed.
  plan::PlanRef delegated(const plan::PlanRef& plan, bool is_summed_up = false);

  Connection& connection_;
  const Tables& tables_;
  MirrorAccess& mirror_access_;
  Optimizations optimizations_;
  Capacity capacity_;
  bool is_tiny_;
  std::size_t held_bytes_ = 0;
  StringArena arena_;
  plan::Rewriter rewrite_;
  std::map<plan::PlanRef, memory::RowSet> known_;
  /// These parts of the plan are read more than once, and are not yet computed.
  std::set<plan::PlanRef> shared_;
  std::deque<Offer> offers_;
  SpoolNames names_;
};

}  // namespace firn::engine::duck
