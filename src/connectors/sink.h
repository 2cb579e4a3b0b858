// Sinks, which write a table's changes to another system exactly once.
#pragma once

#include "connectors/job.h"

namespace firn::connectors {

/// Writes all of the table's rows, whatever the other system has. The sink need not be in the catalog.
void start_sink(const Job& job, const catalog::Sink& sink);

/// Writes each change as it commits, until the job is cancelled or fails.
void follow_table(const Job& job);

/// Returns when the first commit that a sink has yet to write was made.
std::optional<Instant> first_unwritten(storage::Store& store, const SinkPosition& written);

}  // namespace firn::connectors
