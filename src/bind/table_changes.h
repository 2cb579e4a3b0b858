// Binds a table's rows and changes for a reader who follows it.
#pragma once

#include <functional>

#include "bind/environment.h"
#include "bind/names.h"

namespace firn::bind {

/// Is given the plan of a table's rows, and returns their changes in the form that Past gives.
using ReadChanges = std::function<plan::PlanRef(const plan::PlanRef&)>;

/// Returns a table's changes under its policies. The plan has the table's columns, and then the three METADATA$ columns
/// of CHANGES.
plan::PlanRef bind_table_changes(const Names& names, Environment& environment, const catalog::Relation& table,
                                 const ReadChanges& read);

}  // namespace firn::bind
