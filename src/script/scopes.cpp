#include "script/scopes.h"

#include <fmt/format.h>

#include "execution/default_names.h"

namespace firn::script {

using namespace execution;

Scoped<int> one_deeper(SessionState& state) {
  if (state.depth >= kMostDepth) {
    throw Error(errc::kScriptFailed,
                fmt::format("Procedures, blocks and dynamic statements can run at most {} deep.", kMostDepth));
  }
  return {state.depth, state.depth + 1};
}

Result in_own_scope(SessionState& state, const std::function<Result()>& body) {
  const Scoped deeper = one_deeper(state);
  const Scoped callers(state.callers_transaction, state.transaction);
  // Putting the caller's transaction back rolls back any other.
  const Scoped open(state.transaction, state.transaction);
  // The author of a procedure must not reach its caller's machine.
  const Scoped<std::shared_ptr<ClientFiles>> no_files(state.client_files, nullptr);
  Result result = body();
  if (state.transaction != state.callers_transaction)
    throw Error(errc::kScopedTransaction,
                "Scoped transaction started in stored procedure is incomplete and it was rolled back.");
  return result;
}

SessionState as_owner_of(const SessionState& caller, const catalog::Catalog& catalog,
                         const catalog::Procedure& procedure) {
  SessionState state{caller.services,
                     caller.id,
                     {catalog.database_of(procedure).name, catalog.schema_of(procedure).name, caller.context.warehouse,
                      procedure.owner, kTaskUser},
                     caller.parameters};
  // Otherwise the caller could choose what the body's names mean.
  state.parameters.search_path = {sql::Name{}};
  state.transaction = caller.transaction;
  state.aborted_transaction = caller.aborted_transaction;
  state.depth = caller.depth;
  state.calling_user = caller.calling_user.value_or(caller.user_name());
  state.task = caller.task;
  return state;
}

}  // namespace firn::script
