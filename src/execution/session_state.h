#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "bind/names.h"
#include "execution/client_files.h"
#include "execution/parameters.h"
#include "execution/request.h"
#include "session/session.h"
#include "storage/transaction.h"

namespace firn::session {

inline const Request kPlainRequest;

class BindStage;

/// The session's statements, for LAST_QUERY_ID, RESULT_SCAN and Time Travel. It forgets the oldest as it grows.
/// Safe to call from any thread.
class StatementHistory {
 public:
  /// `result` is null for a statement that failed.
  void add(std::string query_id, ResultRef result, Instant end);
  [[nodiscard]] std::optional<Instant> end_of(std::string_view query_id) const;
  /// -1 is the last, and 1 the first. NULL if there is none.
  [[nodiscard]] Value query_id(std::int64_t index) const;
  /// Null unless the statement succeeded and its result is still kept.
  [[nodiscard]] ResultRef result(std::string_view query_id) const;
  /// Why there is no result.
  [[nodiscard]] Error no_result(std::string_view query_id) const;

 private:
  struct Entry {
    std::string query_id;
    ResultRef result;
    bool failed = false;
    std::size_t bytes = 0;
    Instant end;
  };
  mutable std::mutex mutex_;
  std::deque<Entry> entries_;
  std::int64_t forgotten_ = 0;
  std::size_t bytes_ = 0;
};

/// All that a connection remembers. A statement that runs beside others has a copy.
struct State {
  Instance& instance;
  SessionId id;
  Context context;
  Parameters parameters;
  std::map<std::string, Variable> variables;
  std::shared_ptr<StatementHistory> history = std::make_shared<StatementHistory>();
  /// Null unless one is open.
  std::shared_ptr<storage::Transaction> transaction;
  /// Null if it may not PUT or GET.
  std::shared_ptr<ClientFiles> client_files;
  /// Null until a driver creates it.
  std::shared_ptr<const BindStage> bind_stage;
  std::vector<std::string> secondary_roles;
  bool all_secondary_roles = false;
  /// That of the running statement.
  const Request* request = &kPlainRequest;

  /// The result must not outlive `catalog`.
  [[nodiscard]] bind::Names names(const catalog::Catalog& catalog, std::string action) const {
    return {catalog,
            {context.database, context.schema, id, active_roles(catalog), parameters.search_path},
            std::move(action)};
  }
  /// The same, with the primary role alone: that is what may create.
  [[nodiscard]] bind::Names primary_names(const catalog::Catalog& catalog, std::string action) const {
    return {catalog, {context.database, context.schema, id, {context.role}, parameters.search_path}, std::move(action)};
  }
  [[nodiscard]] std::string user_name() const { return context.user.empty() ? kDefaultUser : context.user; }
  [[nodiscard]] bool may_use_role(const catalog::Catalog& catalog, const std::string& role) const;
  [[nodiscard]] std::vector<std::string> active_roles(const catalog::Catalog& catalog) const;
  /// A session or bind variable. Throws if there is none.
  [[nodiscard]] const Variable& variable(const sql::Identifier& name) const;
  /// Of a statement in any of the user's sessions, by its id or by its index as LAST_QUERY_ID has it. Throws if there
  /// is none.
  [[nodiscard]] ResultRef result_of(const std::string& statement) const;
};

}  // namespace firn::session
