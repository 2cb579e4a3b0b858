// Moves a data directory from the embedded engine to a cluster.
#pragma once

#include "session/instance.h"

namespace firn::session {

/// Returns how many tables it has moved. `options.engine` is the cluster's URL. Throws, and leaves the directory as it
/// was, if that is in use, if the cluster cannot refresh one of its dynamic tables, or if any copy fails.
std::int64_t move_to_cluster(InstanceOptions options, const Watch& watch);

}  // namespace firn::session
