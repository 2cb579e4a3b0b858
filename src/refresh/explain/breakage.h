// Which dynamic tables a change of the catalog has broken.
#pragma once

#include <string>

#include "catalog/access.h"
#include "refresh/graph.h"

namespace firn::refresh {

/// Returns a warning that names the tables which could refresh in `before` and cannot in `after`, as far as the roles
/// see them. It is empty if there are none. This compiles nothing, since both graphs know their errors.
std::string breakage_warning(const Graph& before, const Graph& after, const catalog::Access& reader);

}  // namespace firn::refresh
