#pragma once

#include <condition_variable>
#include <functional>
#include <thread>

#include "refresh/scheduled_tasks.h"
#include "tasks/history.h"
#include "tasks/job_board.h"
#include "tasks/run_context.h"

namespace firn::tasks {

/// How a task's SQL is run. Both throw what a statement would.
struct TaskActions {
  std::function<bool(const catalog::Task&, RunContext&, const Watch&)> test_condition;
  std::function<void(const catalog::Task&, RunContext&, const Watch&)> run_statement;
};

/// Runs graphs of tasks: each one run at a time, and its tasks one after another. Safe to call from any thread.
class Tasks final : public refresh::ScheduledTasks {
 public:
  Tasks(storage::Store& store, JobBoard& jobs, TaskActions actions);
  ~Tasks() override { stop(); }
  Tasks(const Tasks&) = delete;
  Tasks& operator=(const Tasks&) = delete;

  /// Starts each graph that is due on a thread of its own, which calls `on_end`. Returns when to look again.
  std::optional<Instant> start_due(const std::function<void()>& on_end) override;
  /// The same, but runs them here, in the order in which they were created.
  std::optional<Instant> run_due(const Watch& watch) override;
  /// Runs a root task's graph now, suspended or not. A task that fails shows in the history alone.
  /// A `config` that is not empty takes the place of the root's own.
  void execute(ObjectId root, std::string config, const Watch& watch);
  /// Cancels the runs that have their own threads, and waits for them.
  void stop() override;

  /// Past and present runs, and each schedule's next.
  [[nodiscard]] std::vector<TaskRun> runs();
  void flush() { history_.flush(); }

 private:
  struct Root {
    /// The settings and the time that `next` was worked out from.
    std::string schedule;
    Instant since;
    std::optional<Instant> next;
    /// For a triggered task: the last commit when its condition was found false.
    std::optional<Instant> quiet_at;
    int failures = 0;
    bool running = false;
    std::jthread thread;
  };
  struct Due {
    ObjectId root;
    Instant time;
    TaskRun::Cause cause;
    std::string config;
  };

  using ReturnValues = std::map<ObjectId, std::optional<std::string>>;

  Root& state_of(const catalog::Task& task);
  std::optional<Instant> next_run(const catalog::Task& task);
  std::vector<Due> claim_due();
  std::optional<Instant> next_due();
  void run_claimed(const Due& due, const Watch& watch);
  refresh::RefreshState run_graph(const catalog::Catalog& catalog, const Due& due, const Watch& watch);
  refresh::RefreshState run_task(const catalog::Catalog& catalog, const catalog::Task& task, const Due& due,
                                 int attempt, ReturnValues& values, const Watch& watch);
  void suspend_after_failures(ObjectId root);

  storage::Store& store_;
  JobBoard& jobs_;
  TaskActions actions_;
  TaskHistory history_;
  Instant opened_;
  std::mutex mutex_;
  std::map<ObjectId, Root> roots_;
};

}  // namespace firn::tasks
