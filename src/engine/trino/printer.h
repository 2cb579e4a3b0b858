// Prints a plan as Trino's SQL.
#pragma once

#include <functional>

#include "engine/trino/scalar/scalar.h"

namespace firn::engine::trino {

/// A SELECT that has a scan's columns under the names of print_column.
using ScanPrinter = std::function<Sql(const plan::Scan&, const plan::Columns&)>;

/// Returns a query that gives `columns` of a lowered plan, under the names of print_column. The plan has no files and
/// no recursion. A node that several read is computed for each.
Sql print_plan(const plan::PlanRef& plan, const plan::Columns& columns, const plan::Ordering& order,
               const ScanPrinter& print_scan);

}  // namespace firn::engine::trino
