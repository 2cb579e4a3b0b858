// A reload replaces all of a table's rows, most often by nearly the same ones. Under a primary key with RELY it is
// stored as the rows that differ, so that whatever reads the table's changes has little to do.
#pragma once

#include <optional>

#include "catalog/catalog.h"
#include "plan/changes.h"
#include "storage/version.h"

namespace firn::storage {

/// Returns the changes that take a table from the `old` version to `rows`, or nothing if it is better replaced whole.
std::optional<plan::Changes> changes_of_reload(const catalog::Catalog& catalog, const catalog::Relation& table,
                                               const Version& old, const plan::PlanRef& rows);

}  // namespace firn::storage
