// A source that keeps a table equal to an Iceberg table which other programs write. Iceberg's rows have no identity
// that outlasts a compaction, so the cluster keeps a copy of them with Firn's ids and stamps. No row passes through
// Firn.
#pragma once

#include "connectors/source_tables.h"

namespace firn::connectors::iceberg {

/// Commits a new source with its table, or brings one that exists to the current snapshot.
void start(const Job& job, catalog::Source source, const Creation& creation);

/// Looks for new snapshots. It ends only by throwing.
void follow(const Job& job);

}  // namespace firn::connectors::iceberg
