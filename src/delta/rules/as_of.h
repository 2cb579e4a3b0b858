#pragma once

#include "delta/rules/matches.h"

namespace firn::delta {

/// Returns what an ASOF join must look at. `match` has its inequality.
Affected affected_as_of(const SimpleMatch& match, const Delta& left, const Delta& right);

}  // namespace firn::delta
