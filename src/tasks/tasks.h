#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <thread>

#include "refresh/scheduling/scheduled_tasks.h"
#include "tasks/alerts.h"
#include "tasks/history.h"
#include "tasks/job_board.h"
#include "tasks/run_context.h"

namespace firn::tasks {

class Notifier;

/// How the SQL of tasks and alerts is run. Each throws what a statement would.
struct TaskActions {
  std::function<bool(const catalog::Task&, RunContext&, const Watch&)> test_condition;
  std::function<void(const catalog::Task&, RunContext&, const Watch&)> run_statement;
  OpenAlertSession open_alert;
};

/// Runs alerts and graphs of tasks: each one run at a time, and a graph's tasks one after another. Safe to call from
/// any thread.
class Tasks final : public refresh::ScheduledTasks {
 public:
  Tasks(storage::Store& store, JobBoard& jobs, TaskActions actions);
  ~Tasks() override;
  Tasks(const Tasks&) = delete;
  Tasks& operator=(const Tasks&) = delete;

  /// Starts each graph or alert that is due on a thread of its own, which calls `on_end`. Returns when to look again.
  std::optional<Instant> start_due(const std::function<void()>& on_end) override;
  /// The same, but runs them here, in the order in which they were created.
  std::optional<Instant> run_due(const Watch& watch) override;
  /// Runs a root task's graph or an alert now, suspended or not. A failure shows in the history and the health alone.
  /// A `config` that is not empty takes the place of the root's own.
  void execute(ObjectId root, std::string config, const Watch& watch);
  /// Cancels the runs that have their own threads, and waits for them.
  void stop() override;

  /// These two return past and present runs, and each schedule's next.
  [[nodiscard]] std::vector<TaskRun> runs();
  [[nodiscard]] std::vector<AlertRun> alert_runs();
  /// Returns nothing unless the last run of this task or alert failed.
  [[nodiscard]] std::optional<Failures> failures_of(ObjectId job) const;
  [[nodiscard]] Notifier& notifier() const { return *notifier_; }
  void flush();

 private:
  struct Timing;
  /// The state of a root task or an alert.
  struct Root {
    /// The settings and the time that `next` was worked out from.
    std::string schedule;
    Instant since;
    std::optional<Instant> next;
    /// For one without a schedule: the last commit when it was found to have nothing to do.
    std::optional<Instant> quiet_at;
    int failures = 0;
    bool running = false;
    std::jthread thread;
  };
  struct Due {
    ObjectId root;
    Instant time;
    Cause cause;
    std::string config;
    /// Whether a failure of this run suspends it.
    bool is_last_chance = false;
  };
  /// The last run of each task, within one run of a graph.
  using GraphRuns = std::map<ObjectId, TaskRun>;

  Root& state_of(const Timing& timing);
  std::optional<Instant> next_run(const Timing& timing);
  std::vector<Due> claim_due();
  std::optional<Instant> next_due();
  /// Returns the next scheduled time of each started root task and alert.
  std::map<ObjectId, Instant> next_runs(const catalog::Catalog& catalog);
  void run_claimed(const Due& due, const Watch& watch);
  void plan_next(const Timing& timing, const Due& due, refresh::RefreshState outcome, Instant last_commit);
  refresh::RefreshState run_graph(const catalog::Catalog& catalog, const Due& due, const Watch& watch);
  refresh::RefreshState run_task(const catalog::Catalog& catalog, const catalog::Task& task, const Due& due,
                                 int attempt, GraphRuns& runs, const Watch& watch);
  void report(const catalog::Catalog& catalog, const TaskRun& run);
  void note_failed_run(const Due& due);

  storage::Store& store_;
  JobBoard& jobs_;
  TaskActions actions_;
  RunHistory<TaskRun> history_;
  Alerts alerts_;
  std::unique_ptr<Notifier> notifier_;
  Instant opened_;
  std::mutex mutex_;
  std::map<ObjectId, Root> roots_;
};

}  // namespace firn::tasks
