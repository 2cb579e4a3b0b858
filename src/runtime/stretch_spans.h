// Turns the stretches of a Seek into spans of an ordered index's sort keys.
#pragma once

#include "runtime/indexes/walk.h"
#include "runtime/lookup.h"

namespace firn::runtime {

/// Adds to `wanted` what each of the few rows asks for. `prefixes` has the start of each row's sort keys, which comes
/// from the join's equalities. Throws Declined.
void add_spans(const Lookup::Ordered& lookup, const plan::Stretch& stretch, const RowSet& few,
               const std::vector<std::string>& prefixes, Workspace& workspace, WantedSpans& wanted);

}  // namespace firn::runtime
