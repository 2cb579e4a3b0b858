#pragma once

#include "execution/statement_context.h"
#include "session/session.h"

// Appends rows that come from outside SQL, for `firn load`.
namespace firn::session {

/// Implements Session::load, including its privilege checks.
LoadResult load(const execution::StatementContext& ctx, const sql::Name& table,
                const std::function<NamedRows(const catalog::Relation*)>& source);

}  // namespace firn::session
