// Prints a plan as DuckDB's SQL.
#pragma once

#include <map>
#include <string>

#include "engine/duckdb/scans.h"
#include "plan/plan.h"

namespace firn::engine::duck {

/// The temporary table, or the offer, that holds each spool.
using SpoolNames = std::map<plan::PlanRef, std::string>;

/// Returns a SELECT that gives the plan's columns, in order, under the names of print_column. Since every column has a
/// name of its own, a correlated plan needs nothing special.
std::string print_plan(const plan::PlanRef& plan, Scans& scans, const SpoolNames& spools);

}  // namespace firn::engine::duck
