// How the dynamic tables and the jobs are doing, as plain data: what `firn status`, `firn wait`, HEALTH() and /metrics
// show.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "execution/session_state.h"
#include "refresh/history/history.h"

namespace firn::introspection {

struct LastRefresh {
  refresh::RefreshState state{};
  refresh::RefreshAction action{};
  Instant data_timestamp;
  Duration time{};
  std::int64_t rows_inserted = 0, rows_deleted = 0;
  /// After a failure upstream, the error is that of the table in `cause`.
  std::string error, cause;

  [[nodiscard]] bool failed() const {
    return state == refresh::RefreshState::Failed || state == refresh::RefreshState::UpstreamFailed;
  }
};

struct TableHealth {
  ObjectId id{};
  refresh::TableName name;
  /// The lag as declared, such as `1 minute` or `DOWNSTREAM`. It is empty if the table's scheduler is off.
  std::string declared_lag;
  /// The table's own lag, or for DOWNSTREAM the shortest among its consumers.
  std::optional<Duration> target_lag;
  std::optional<Instant> data_timestamp;
  /// The actual lag: the age of the data timestamp, or `source_lag` if that is longer. Until the table is initialized,
  /// its own age counts.
  Duration lag{};
  /// The age of the oldest data that a source or a pipe has yet to bring to the tables under this one.
  Duration source_lag{};
  /// Which that is, as in `source DB.PUBLIC.SHOP`. It is empty unless `source_lag` is what decides the lag.
  std::string lagging_source;
  std::string mode;
  /// This is empty if a row access policy keeps it from the asker.
  std::optional<std::int64_t> rows;
  /// Whether the table reflects every commit up to Health::checked_through. This is set only if tables were named.
  bool up_to_date = false;

  /// Whether the role has MONITOR on the table. The members below are set only if it has.
  bool monitored = false;
  std::vector<std::string> inputs;
  std::string warehouse, query;
  /// Why the table is suspended. It is empty if the table is not.
  std::string suspension;
  std::optional<LastRefresh> last;
  // These two cover the last day, and are set only if HealthQuestion::with_figures is.
  std::optional<refresh::LagFigures> lags;
  refresh::RefreshTotals totals;

  [[nodiscard]] bool is_failing() const { return last && last->failed(); }
  [[nodiscard]] bool is_late() const { return target_lag && lag > *target_lag; }
  /// Whether the table's lag is DOWNSTREAM and no consumer has a lag, so that nothing schedules it.
  [[nodiscard]] bool is_undriven() const { return !declared_lag.empty() && !target_lag; }
};

/// Returns the most pressing state that applies: `ok`, `late`, `failed`, `upstream failed`, `suspended`, `undriven`,
/// `waiting` or `unknown`.
std::string_view state_of(const TableHealth& table);

/// A task, an alert, a pipe, a source or a sink.
struct JobHealth {
  /// A job that has failed tries again by itself, and one that has stopped does not. Idle means that it would be
  /// running, if any Firn ran the scheduler.
  enum class State : std::uint8_t { Ok, Failed, Stopped, Suspended, Idle, Late };

  sql::ObjectKind kind{};
  refresh::TableName name;
  State state{};
  std::string error;
  std::optional<Instant> failing_since;
  /// The age of the oldest data that it has yet to move. Tasks and alerts have none.
  std::optional<Duration> lag;
  /// These count from the start of the process.
  std::int64_t rows = 0, rejected = 0, failures = 0;

  [[nodiscard]] bool is_failing() const {
    return state == State::Failed || state == State::Stopped || state == State::Late;
  }
};
/// Returns `ok`, `failed`, `stopped`, `suspended`, `not running` or `late`.
std::string_view state_of(const JobHealth& job);

struct HealthQuestion {
  /// The tables' names, as a user types them. If there are none, all that the role sees are covered.
  std::vector<std::string> tables;
  bool with_upstream = false;
  bool with_figures = false;
  /// The instant up to which tables must reflect commits to be up to date. The default is the last commit.
  std::optional<Instant> check_through;
};

struct Health {
  Instant now, checked_through;
  bool has_scheduler = false, manual_clock = false;
  /// Upstream tables come first.
  std::vector<TableHealth> tables;
  /// The jobs that the role may monitor. If tables were named, only those that fill or read the tables covered.
  std::vector<JobHealth> jobs;
};

/// Throws if a name is not a dynamic table's.
Health health_of(const execution::SessionState& state, const HealthQuestion& question);

}  // namespace firn::introspection
