// Which parts of a plan run where. A part that reads no table runs in the local database, which has every function:
// listings, constants, VALUES and files.
#pragma once

#include "engine/engine.h"
#include "plan/traverse.h"

namespace firn::engine::trino {

bool reads_table(const plan::PlanRef& plan);
/// Whether a plan that runs in the local database may give so many rows that they had better go in a file.
bool has_many_rows(const plan::PlanRef& local_plan);
/// Whether rows that are bound for the cluster had better be made in the local database.
bool is_local(const plan::PlanRef& plan, Engine& local);
/// Returns the plan with `replace` of each largest part that is local and more than a few literal rows.
plan::PlanRef map_local_parts(const plan::PlanRef& plan, Engine& local, const plan::PlanMap& replace);
/// Returns the plan with each expression that reads no column computed: a literal, or the error to raise if it is
/// reached.
plan::PlanRef fold_constants(const plan::PlanRef& plan, Engine& local);
/// Does what Engine::check does.
void check_printable(const plan::PlanRef& plan, Engine& local);

/// Trino computes a part again for each of its readers. Returns the parts that need a table of their own: the spools
/// for which that would be costly, and whatever might then come out otherwise.
std::set<plan::PlanRef> parts_to_keep(const plan::PlanRef& plan);

}  // namespace firn::engine::trino
