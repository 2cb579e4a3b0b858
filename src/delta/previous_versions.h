#pragma once

#include "plan/changes.h"

namespace firn::delta {

/// Takes the plan of an UPDATE, DELETE or MERGE, whose columns are a row id, whether the row stays, one for each of
/// `fields`, and perhaps more. Returns its changes, with the row versions that they replace carried along from the scan
/// that gives the row id. Where that cannot be done, the changes have no previous versions.
plan::Changes with_previous_versions(const plan::PlanRef& rows, const std::vector<FieldId>& fields);

}  // namespace firn::delta
