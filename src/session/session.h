#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/watch.h"
#include "execution/client_files.h"
#include "execution/login.h"
#include "execution/request.h"
#include "execution/result.h"
#include "execution/session_state.h"
#include "execution/settings.h"
#include "ingest/loader/load_target.h"
#include "plan/plan.h"
#include "session/instance.h"
#include "sql/statement.h"

namespace firn::session {

using ingest::loader::LoadResult;
using ingest::loader::NamedRows;

/// One connection. Every failure is a firn::Error, after which the session is usable. Any number of threads may call
/// `execute`, `id` and `settings` at once; the rest is for a thread that has the session to itself.
class Session {
 public:
  /// `start` has names as a user types them. An empty name means the default, if that exists; any other must exist.
  /// Without `client_files`, PUT and GET are refused.
  explicit Session(Instance& instance, const execution::SessionContext& start = {},
                   std::shared_ptr<execution::ClientFiles> client_files = nullptr);
  /// Rolls back an open transaction and drops the session's temporary objects.
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  /// Runs one statement, with or without its `;`, under the watch's query id if it has one.
  execution::ResultRef execute(std::string_view sql, const Watch& watch = {});
  /// A session runs one statement at a time, except that one which is outside a transaction and leaves the session
  /// unchanged blocks no other.
  execution::ResultRef execute(std::string_view sql, const Watch& watch, const execution::Request& request);

  /// Runs a statement that is parsed already, as `execute` does. It must not change the session's settings.
  execution::ResultRef execute_parsed(const sql::Statement& statement, const Watch& watch,
                                      const execution::Request& request);

  /// Reads the array binds in the files that a driver has put at a stage's `location`. It waits its turn as `execute`
  /// does.
  execution::BindArrays read_staged_binds(const std::string& location, const Watch& watch);

  /// Whether an expression that reads no table of its own is true.
  bool test(std::string_view condition, const Watch& watch = {});
  /// Sets a parameter, as ALTER SESSION SET does.
  void set_parameter(const std::string& name, const std::string& value);
  /// Lets the session's statements ask about the run of a task or an alert, which must outlive it.
  void join_task_run(tasks::RunContext& run) { state_->task = &run; }
  /// Works like USE SCHEMA, except that a missing schema leaves the session without one.
  void use_schema_if_exists(std::string_view name);

  /// Appends rows to the table with this name, as typed, or creates it from them: all or nothing. `source` is given
  /// the table, or null if it is missing, and may be called again. Its names match the table's columns exactly or else
  /// ignoring case; the columns it leaves out get their defaults. Values are converted and checked as by INSERT.
  LoadResult load(std::string_view table, const std::function<NamedRows(const catalog::Relation*)>& source,
                  const Watch& watch = {});

  /// Returns the table or view with this name, as typed, or nothing. Throws if its schema is missing.
  [[nodiscard]] std::optional<catalog::Relation> find_relation(std::string_view name) const;
  /// Works like `find_relation`, but throws if there is no such relation.
  [[nodiscard]] catalog::Relation relation(std::string_view name) const;

  [[nodiscard]] Instance& instance() const;
  [[nodiscard]] SessionId id() const;
  [[nodiscard]] const execution::SessionState& state() const { return *state_; }
  /// The context has names as the catalog stores them, not as they were typed.
  [[nodiscard]] const execution::SessionContext& context() const;
  [[nodiscard]] const std::string& time_zone() const;
  /// Whether SYSTEM$ABORT_SESSION has ended the session. Any thread may ask.
  [[nodiscard]] bool has_ended() const;
  [[nodiscard]] bool in_transaction() const;
  /// Whether the session holds nothing but its context, parameters and past results, so that a new one could replace
  /// it.
  [[nodiscard]] bool is_replaceable() const;
  /// Returns what the session can see of a catalog, which must outlive the result.
  [[nodiscard]] bind::Names names(const catalog::Catalog& catalog) const;
  /// Returns the settings as the last statement left them.
  [[nodiscard]] std::shared_ptr<const execution::Settings> settings() const;

 private:
  class Turn;
  void publish_settings();
  bool try_roll_back(storage::TransactionId transaction);

  Instance& instance_;
  std::unique_ptr<execution::SessionState> state_;
  execution::SessionActivityRef activity_;
  mutable std::timed_mutex turn_;
  mutable std::mutex settings_mutex_;
  std::shared_ptr<const execution::Settings> settings_;
};

}  // namespace firn::session
