// How the dynamic tables are doing, as plain data: what `firn status`, `firn wait` and /metrics show.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "execution/session_state.h"
#include "refresh/history.h"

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
  /// `1 minute`, `DOWNSTREAM`, or nothing if its scheduler is off.
  std::string declared_lag;
  /// Its own, or for DOWNSTREAM the shortest among its consumers.
  std::optional<Duration> target_lag;
  std::optional<Instant> data_timestamp;
  /// Until it is initialized, its age.
  Duration lag{};
  std::string mode;
  std::int64_t rows = 0;
  /// Whether it reflects every commit up to Health::checked_through. Known only if tables were named.
  bool up_to_date = false;

  /// Whether the role has MONITOR, which the rest takes.
  bool monitored = false;
  std::vector<std::string> inputs;
  std::string warehouse, query;
  /// Why it is suspended; empty if it is not.
  std::string suspension;
  std::optional<LastRefresh> last;
  // Of the last day, if asked for.
  std::optional<refresh::LagFigures> lags;
  refresh::RefreshTotals totals;

  [[nodiscard]] bool is_failing() const { return last && last->failed(); }
  [[nodiscard]] bool is_late() const { return target_lag && lag > *target_lag; }
  /// Whether it is DOWNSTREAM, and no consumer has a lag.
  [[nodiscard]] bool is_undriven() const { return !declared_lag.empty() && !target_lag; }
};

struct HealthQuestion {
  /// As a user types them. Empty is all that the role sees.
  std::vector<std::string> tables;
  bool with_upstream = false;
  bool with_figures = false;
  /// By default the last commit.
  std::optional<Instant> check_through;
};

struct Health {
  Instant now, checked_through;
  bool has_scheduler = false, manual_clock = false;
  /// Upstream first.
  std::vector<TableHealth> tables;
};

/// Throws if a name is not a dynamic table's.
Health health_of(const execution::SessionState& state, const HealthQuestion& question);

}  // namespace firn::introspection
