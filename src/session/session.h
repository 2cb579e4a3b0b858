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
#include "plan/plan.h"
#include "session/instance.h"

namespace firn::session {

/// Rows that come from outside SQL, with a name for each column of the plan.
struct NamedRows {
  plan::PlanRef plan;
  std::vector<std::string> names;
  /// Called once the rows are written, and undoes the load if it throws. May be empty.
  std::function<void()> confirm;
};

struct LoadResult {
  std::string table;  ///< Qualified.
  std::int64_t rows = 0;
  bool created = false;
};

/// One connection. Every failure is a firn::Error, after which the session is usable. Any number of threads may call
/// `execute`, `id` and `settings` at once; the rest is for a thread that has the session to itself.
class Session {
 public:
  /// `start` has names as a user types them. An empty one means the default, if that exists; any other must exist.
  /// Without `client_files`, PUT and GET are refused.
  explicit Session(Instance& instance, const execution::SessionContext& start = {},
                   std::shared_ptr<execution::ClientFiles> client_files = nullptr);
  /// Rolls back an open transaction and drops the session's temporary objects.
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  /// Runs one statement, with or without its `;`, under the watch's query id if it has one.
  execution::ResultRef execute(std::string_view sql, const Watch& watch = {});
  /// Statements take turns, but one that leaves the session as it is, outside a transaction, holds up no other.
  execution::ResultRef execute(std::string_view sql, const Watch& watch, const execution::Request& request);

  /// The array binds in the files that a driver has put at a stage's `location`. It takes its turn as `execute` does.
  execution::BindArrays read_staged_binds(const std::string& location, const Watch& watch);

  /// Whether an expression that reads no table of its own is true.
  bool test(std::string_view condition, const Watch& watch = {});
  /// As ALTER SESSION SET does.
  void set_parameter(const std::string& name, const std::string& value);
  /// As USE SCHEMA does, but a missing one leaves the session without a schema.
  void use_schema_if_exists(std::string_view name);

  /// Appends rows to the table with this name, as typed, or creates it from them: all or nothing. `source` is given
  /// the table, or null if it is missing, and may be called again. Its names match the table's columns exactly or else
  /// ignoring case; the columns it leaves out get their defaults. Values are converted and checked as by INSERT.
  LoadResult load(std::string_view table, const std::function<NamedRows(const catalog::Relation*)>& source,
                  const Watch& watch = {});

  /// The table or view with this name, as typed; empty if there is none. Throws if its schema is missing.
  [[nodiscard]] std::optional<catalog::Relation> find_relation(std::string_view name) const;
  /// The same, but throws if there is none.
  [[nodiscard]] catalog::Relation relation(std::string_view name) const;

  [[nodiscard]] Instance& instance() const;
  [[nodiscard]] SessionId id() const;
  [[nodiscard]] const execution::SessionState& state() const { return *state_; }
  /// Names as they are stored.
  [[nodiscard]] const execution::SessionContext& context() const;
  [[nodiscard]] const std::string& time_zone() const;
  [[nodiscard]] bool in_transaction() const;
  /// Whether it holds nothing but its context, its parameters and its past results.
  [[nodiscard]] bool is_replaceable() const;
  /// What it can see of a catalog, which must outlive the result.
  [[nodiscard]] bind::Names names(const catalog::Catalog& catalog) const;
  /// As the last statement left them.
  [[nodiscard]] std::shared_ptr<const execution::Settings> settings() const;

 private:
  class Turn;
  void publish_settings();

  Instance& instance_;
  std::unique_ptr<execution::SessionState> state_;
  std::timed_mutex turn_;
  mutable std::mutex settings_mutex_;
  std::shared_ptr<const execution::Settings> settings_;
};

}  // namespace firn::session
