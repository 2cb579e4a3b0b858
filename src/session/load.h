#pragma once

#include "execution/statement_context.h"
#include "session/session.h"

namespace firn::session {

/// Does the work of Session::load, with its checks of privileges.
LoadResult load(const execution::StatementContext& ctx, const sql::Name& table,
                const std::function<NamedRows(const catalog::Relation*)>& source);

}  // namespace firn::session
