#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "bind/names.h"
#include "execution/binds/bind_stage.h"
#include "execution/client_files.h"
#include "execution/default_names.h"
#include "execution/listing.h"
#include "execution/parameters.h"
#include "execution/request.h"
#include "execution/services.h"
#include "execution/session_context.h"
#include "execution/statement_history.h"
#include "storage/transaction.h"

namespace firn::tasks {
struct RunContext;
}  // namespace firn::tasks

namespace firn::execution {

inline const Request kPlainRequest;

/// All that a connection remembers. A statement that runs beside others has a copy.
struct SessionState {
  const Services& services;
  SessionId id;
  SessionContext context;
  Parameters parameters;
  std::map<std::string, Variable> variables;
  std::shared_ptr<StatementHistory> history = std::make_shared<StatementHistory>();
  /// This is null unless a transaction is open.
  std::shared_ptr<storage::Transaction> transaction;
  /// The transaction that was open when the running procedure or block began, which that may use and not end.
  std::shared_ptr<storage::Transaction> callers_transaction;
  /// A transaction that another session has aborted. Nothing is written until this one has ended it too.
  std::optional<storage::TransactionId> aborted_transaction;
  /// How many procedures, blocks and dynamic statements are running, one within another.
  int depth = 0;
  /// In a procedure with owner's rights, which like a task runs for no user, this is the user who called it.
  std::optional<std::string> calling_user;
  /// This is null unless the session runs a task.
  tasks::RunContext* task = nullptr;
  /// This is null if the session may not PUT or GET.
  std::shared_ptr<ClientFiles> client_files;
  /// This is null until a driver creates the stage for its bind values.
  std::shared_ptr<const BindStage> bind_stage;
  std::vector<std::string> secondary_roles;
  bool all_secondary_roles = false;
  /// The request of the running statement.
  const Request* request = &kPlainRequest;

  /// Returns what resolves names for this session. The result must not outlive `catalog`.
  [[nodiscard]] bind::Names names(const catalog::Catalog& catalog, std::string action) const {
    return {
        catalog,
        {context.database, context.schema, id, active_roles(catalog), parameters.search_path, calling_user.has_value()},
        std::move(action)};
  }
  /// Works like `names`, but with the primary role alone, since secondary roles may not create objects.
  [[nodiscard]] bind::Names primary_names(const catalog::Catalog& catalog, std::string action) const {
    return {catalog,
            {context.database, context.schema, id, {context.role}, parameters.search_path, calling_user.has_value()},
            std::move(action)};
  }
  [[nodiscard]] std::string user_name() const { return context.user.empty() ? kDefaultUser : context.user; }
  [[nodiscard]] bool may_use_role(const catalog::Catalog& catalog, const std::string& role) const;
  /// Returns the stored name of a role. Throws unless the session may use it.
  [[nodiscard]] std::string usable_role(const catalog::Catalog& catalog, const sql::Name& name) const;
  [[nodiscard]] std::vector<std::string> active_roles(const catalog::Catalog& catalog) const;
  /// Whether the location is in the stage that a driver has made for its bind values.
  [[nodiscard]] bool is_in_bind_stage(const sql::StageLocation& location) const {
    return bind_stage && location.kind == sql::StageLocation::Kind::Named && BindStage::is_named(location.name);
  }
  /// Returns a session or bind variable. Throws if there is none.
  [[nodiscard]] const Variable& variable(const sql::Identifier& name) const;
  /// Returns the result of a statement in any of the user's sessions, by its id or by its index as LAST_QUERY_ID has
  /// it. Throws if there is none.
  [[nodiscard]] ResultRef result_of(const std::string& statement) const;
};

}  // namespace firn::execution
