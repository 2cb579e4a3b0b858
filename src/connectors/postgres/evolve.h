// Follows the DDL on a source's upstream tables.
#pragma once

#include "connectors/postgres/upstream.h"

namespace firn::connectors::postgres {

/// Returns whether `evolve` would find no difference. It stores nothing.
bool is_unchanged(Connection& connection, const catalog::Source& source);

/// Inspects the source's tables, or only the one with this id in PostgreSQL, and returns what must be done. It stores
/// a harmless difference at once, in `source` too. It adds columns likewise if `may_add` says that nothing is being
/// written to the tables.
Evolution evolve(const Job& job, Connection& connection, catalog::Source& source, std::optional<std::uint32_t> only,
                 bool may_add);

}  // namespace firn::connectors::postgres
