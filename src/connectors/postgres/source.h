// A source that follows PostgreSQL by logical replication.
#pragma once

#include "connectors/job.h"

namespace firn::connectors::postgres {

/// Applies each upstream transaction from the source's position on. It ends only by throwing.
void follow(const Job& job);

}  // namespace firn::connectors::postgres
