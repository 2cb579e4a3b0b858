#pragma once

#include <deque>

#include "engine/duckdb/connection.h"
#include "engine/duckdb/printer.h"
#include "plan/traverse.h"

namespace firn::engine::duck {

/// Runs a plan's spools into temporary tables, each once, and simplifies the rest with what they turned out to hold.
/// DuckDB then plans with their true sizes, and whatever hangs on an empty one is never run.
class Spooler {
 public:
  Spooler(Connection& connection, Scans& scans);

  /// Returns the plan with its spools filled, ready to print.
  plan::PlanRef prepare(const plan::PlanRef& plan) { return rewrite_(plan); }
  /// Returns a spool that is filled already, with rows in memory.
  plan::PlanRef offer(RowBlock rows, const plan::Columns& columns);
  [[nodiscard]] std::string print(const plan::PlanRef& prepared) const { return print_plan(prepared, scans_, names_); }
  [[nodiscard]] const std::string& table_of(const plan::PlanRef& spool) const { return names_.at(spool); }

  [[nodiscard]] std::int64_t rows_in(const plan::PlanRef& spool) const { return sizes_.at(spool); }

 private:
  plan::PlanRef step(const plan::PlanRef& node);
  plan::PlanRef fill(const plan::PlanRef& spool);
  plan::PlanRef tighten(const plan::PlanRef& node, const plan::Join& join);
  void look_for_nulls(const plan::PlanRef& spool, const plan::ColumnSet& columns);

  Connection& connection_;
  Scans& scans_;
  plan::Rewriter rewrite_;
  SpoolNames names_;
  std::deque<Offer> offers_;
  std::map<plan::PlanRef, std::int64_t> sizes_;
  std::map<std::pair<plan::PlanRef, plan::ColumnId>, bool> has_null_;
};

}  // namespace firn::engine::duck
