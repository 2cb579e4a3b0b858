// Runs alerts, and keeps their history. tasks/tasks.h decides when each is due.
#pragma once

#include <functional>
#include <memory>

#include "tasks/history.h"
#include "tasks/job_board.h"
#include "tasks/run_context.h"

namespace firn::tasks {

/// The session of one run of an alert. Each function throws what a statement would.
class AlertSession {
 public:
  virtual ~AlertSession() = default;
  /// Returns whether the condition has rows. For an alert on new data, it returns nothing if no data is new.
  virtual std::optional<bool> test_condition(const Watch& watch) = 0;
  virtual void run_action(const Watch& watch) = 0;
};
/// The alert and the context must outlive the session. It throws if the owner may not run the alert.
using OpenAlertSession = std::function<std::unique_ptr<AlertSession>(const catalog::Alert&, RunContext&)>;

/// How far an alert has come.
struct AlertProgress {
  ObjectId alert{};
  /// When the last run that succeeded was scheduled, and the last commit that it read.
  Instant last_success, read_to;

  FIRN_STORED_MEMBERS(alert, last_success, read_to)
};

/// Safe to call from any thread, for one run of each alert at a time.
class Alerts {
 public:
  Alerts(storage::Store& store, JobBoard& jobs, OpenAlertSession open);

  /// Runs an alert that was due at `time`. It returns Skipped for an alert on new data that had none.
  /// `is_last_chance` says that a failure will suspend the alert.
  refresh::RefreshState run(const catalog::Catalog& catalog, const catalog::Alert& alert, Instant time, Cause cause,
                            bool is_last_chance, const Watch& watch);
  [[nodiscard]] const RunHistory<AlertRun>& history() const { return history_; }
  void flush();

 private:
  /// Leaves the outcome in the run. Returns false if no data was new.
  bool evaluate(const catalog::Alert& alert, const AlertContext& context, const Watch& watch);
  AlertProgress progress_of(const catalog::Alert& alert);
  void advance(const AlertProgress& progress);

  storage::Store& store_;
  JobBoard& jobs_;
  OpenAlertSession open_;
  RunHistory<AlertRun> history_;
  std::mutex mutex_;
  std::map<ObjectId, AlertProgress> progress_;
};

AlertRun planned_run(const catalog::Catalog& catalog, const catalog::Alert& alert, Instant time, Cause cause);

}  // namespace firn::tasks
