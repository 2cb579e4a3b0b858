#pragma once

#include "execution/executor.h"
#include "execution/statement_context.h"
#include "introspection/logs/usage_logs.h"

namespace firn::session {

/// Throws unless the session may run the statement. What a query reads is checked later, as it is bound.
void authorize_statement(const execution::StatementContext& ctx, const sql::Statement::Node& statement);

/// Hands each kind of statement to the folder that runs it.
class Dispatcher final : public execution::Executor {
 public:
  explicit Dispatcher(introspection::UsageLogs& logs) : logs_(logs) {}

  execution::Result execute(execution::SessionState& state, const sql::Statement& statement,
                            const Watch& watch) const override;
  execution::ResultRef execute_child(execution::SessionState& state, const sql::Statement& statement,
                                     const Watch& watch) const override;

 private:
  introspection::UsageLogs& logs_;
};

/// Adds to a result what a client needs to show it: the kind of its statement, and the session's formats.
void complete_result(const execution::SessionState& state, const sql::Statement& statement, execution::Result& result);

}  // namespace firn::session
