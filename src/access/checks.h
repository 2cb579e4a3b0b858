// The privileges that statements on data require. objects/grants/authorize.h has those of DDL.
#pragma once

#include "execution/statement_context.h"

namespace firn::access {

/// Throws if the session's login no longer holds, or if it has lost its role and the statement needs one.
void require_valid_session(const execution::SessionState& state, const catalog::Catalog& catalog,
                           const sql::Statement::Node& statement);

// Each of these throws unless the session's roles may write what the statement writes. What a statement reads is
// checked as its query is bound, or as its stage is opened.
void authorize(const execution::StatementContext& ctx, const catalog::Catalog& catalog, const sql::Insert& insert);
void authorize(const execution::StatementContext& ctx, const catalog::Catalog& catalog, const sql::MultiInsert& insert);
void authorize(const execution::StatementContext& ctx, const catalog::Catalog& catalog, const sql::Update& update);
void authorize(const execution::StatementContext& ctx, const catalog::Catalog& catalog, const sql::Delete& statement);
void authorize(const execution::StatementContext& ctx, const catalog::Catalog& catalog, const sql::Merge& merge);
void authorize(const execution::StatementContext& ctx, const catalog::Catalog& catalog, const sql::Truncate& truncate);
void authorize(const execution::StatementContext& ctx, const catalog::Catalog& catalog, const sql::CopyIntoTable& copy);
void authorize(const execution::StatementContext& ctx, const catalog::Catalog& catalog, const sql::Unload& unload);
void authorize(const execution::StatementContext& ctx, const catalog::Catalog& catalog,
               const sql::FileCommand& command);

void authorize(const execution::StatementContext& ctx, const catalog::Catalog& catalog, const sql::CopyFiles& copy);
void authorize(const execution::StatementContext& ctx, const catalog::Catalog& catalog,
               const sql::ExplainPlan& explain);

void require_to_write_stage(const execution::StatementContext& ctx, const catalog::Catalog& catalog,
                            const sql::StageLocation& location);
/// Mapped folders are the server's own, so only an administrator, or the local command line, may name a cloud URL.
void authorize_url(const execution::SessionState& state, const bind::Names& names);
/// Whether the session may read the history of the dynamic table or task with an id, dropped or not.
std::function<bool(ObjectId)> may_monitor(const execution::SessionState& state);

}  // namespace firn::access
