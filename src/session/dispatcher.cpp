#include "session/dispatcher.h"

#include "access/checks.h"
#include "access/grants.h"
#include "access/tokens.h"
#include "base/overloaded.h"
#include "base/uuid.h"
#include "execution/listing.h"
#include "execution/statements/dml.h"
#include "execution/statements/explain.h"
#include "execution/statements/multi_insert.h"
#include "execution/statements/queries.h"
#include "execution/statements/use.h"
#include "execution/transactions.h"
#include "execution/verbs.h"
#include "ingest/copy_files.h"
#include "ingest/copy_into.h"
#include "ingest/transfer.h"
#include "ingest/unload.h"
#include "introspection/built_in_catalog.h"
#include "introspection/logs/recording.h"
#include "introspection/show.h"
#include "objects/account.h"
#include "objects/ddl.h"
#include "objects/explain_changes.h"
#include "objects/grants/authorize.h"
#include "objects/grants/grants.h"
#include "objects/grants/show_grants.h"
#include "objects/kinds/alert.h"
#include "objects/kinds/dynamic_table.h"
#include "objects/kinds/task.h"
#include "objects/listings/describe.h"
#include "objects/undrop.h"
#include "script/dynamic_sql.h"
#include "script/procedures.h"
#include "session/send_notification.h"

namespace firn::session {

using namespace execution;

namespace {

// Overload resolution picks each statement's handlers from these, so a statement that lacks one does not compile.
using access::authorize;
using objects::authorize;

using access::execute;
using execution::execute;
using ingest::execute;
using introspection::execute;
using objects::execute;
using script::execute;

/// These statements need no check beforehand. They read only what the roles see, or check each object as they reach it.
template <class Statement>
concept ChecksAsItRuns =
    AnyOf<Statement, sql::QueryPtr, sql::SetVariables, sql::AlterSession, sql::Show, sql::ShowGrants, sql::Describe,
          sql::Use, sql::UseSecondaryRoles, sql::Grant, sql::CallProcedure, sql::ExecuteImmediate, sql::ExecuteFile,
          sql::AnonymousBlock, sql::AlterAccessToken, sql::ShowAccessTokens, sql::TransactionControl>;

void authorize(const StatementContext& /*ctx*/, const catalog::Catalog& /*catalog*/,
               const ChecksAsItRuns auto& /*statement*/) {}

void authorize_node(const StatementContext& ctx, const catalog::Catalog& catalog,
                    const sql::Statement::Node& statement) {
  std::visit([&](const auto& node) { authorize(ctx, catalog, node); }, statement);
}

Result execute_node(const StatementContext& ctx, const sql::Statement::Node& statement) {
  if (const auto* describe = std::get_if<sql::Describe>(&statement)) {
    if (auto table = introspection::describe_built_in(ctx, *describe)) return result_of(*std::move(table));
  }
  if (const auto* call = std::get_if<sql::CallProcedure>(&statement); call != nullptr && sends_notification(*call))
    return send_notification(ctx, call->call);
  return std::visit([&](const auto& node) { return execute(ctx, node); }, statement);
}

}  // namespace

void authorize_statement(const StatementContext& ctx, const sql::Statement::Node& statement) {
  const catalog::CatalogRef catalog = ctx.store().catalog();
  access::require_valid_session(ctx.state, *catalog, statement);
  authorize_node(ctx, *catalog, statement);
}

Result Dispatcher::execute(SessionState& state, const sql::Statement& statement, const Watch& watch) const {
  const StatementContext ctx{state, watch, statement.text};
  authorize_statement(ctx, statement.node);
  Result result = execute_node(ctx, statement.node);
  complete_result(state, statement, result);
  return result;
}

ResultRef Dispatcher::execute_child(SessionState& state, const sql::Statement& statement, const Watch& watch) const {
  if (watch.stop.stop_requested()) throw cancelled_error();
  const std::string query_id = random_uuid();
  introspection::Recording recording(logs_, state, query_id, statement.text);
  recording.note_parsed(statement);
  try {
    Result result = execute(state, statement, {watch.stop, watch.progress, query_id});
    result.query_id = query_id;
    recording.succeed(result);
    ResultRef kept = std::make_shared<const Result>(std::move(result));
    state.history->add(query_id, kept, state.services.store.now());
    return kept;
  } catch (const Error& error) {
    recording.fail(error);
    state.history->add(query_id, nullptr, state.services.store.now());
    throw;
  }
}

void complete_result(const SessionState& state, const sql::Statement& statement, Result& result) {
  result.time_zone = state.parameters.time_zone;
  result.conventions = state.parameters.conventions;
  result.json_indent = state.parameters.json_indent;
  // EXECUTE IMMEDIATE keeps the verb of the statement that it ran.
  if (!std::holds_alternative<sql::ExecuteImmediate>(statement.node) &&
      !std::holds_alternative<sql::ExecuteFile>(statement.node))
    result.verb = verb_of(statement);
}

}  // namespace firn::session
