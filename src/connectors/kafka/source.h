// A source that appends the records of a Kafka topic to a table.
#pragma once

#include "connectors/source_tables.h"

namespace firn::connectors::kafka {

/// Commits a new source with its table. For one that exists, it skips the records that are lost, and says so in the
/// error table. Then it reads the topic to its present end.
void start(const Job& job, catalog::Source source, const Creation& creation);

/// Reads on from the source's position. It ends only by throwing.
void follow(const Job& job);

}  // namespace firn::connectors::kafka
