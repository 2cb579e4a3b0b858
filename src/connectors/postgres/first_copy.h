// The first copy of a source's tables, which is as of the very place where its new slot starts.
#pragma once

#include "connectors/source_tables.h"

namespace firn::connectors::postgres {

/// Makes a slot, copies the tables that TABLES names, and commits them all with the source and its position. A table
/// that the source has already gets the upstream's rows and columns in place of its own.
void copy_tables(const Job& job, catalog::Source source, const Creation& creation);

}  // namespace firn::connectors::postgres
