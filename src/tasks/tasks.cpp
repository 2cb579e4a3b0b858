#include "tasks/tasks.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/uuid.h"
#include "refresh/graph_keeper.h"
#include "tasks/graph.h"
#include "tasks/schedule.h"

namespace firn::tasks {

using catalog::Task;
using Cause = TaskRun::Cause;

namespace {

/// A triggered task whose condition was false waits this long before another commit makes it check again.
constexpr std::chrono::seconds kTriggerPause{1};

TaskRun planned_run(const catalog::Catalog& catalog, const Task& task, ObjectId root, Instant time, Cause cause) {
  return {.task = task.id,
          .root = root,
          .name = refresh::name_in(catalog, task),
          .statement = task.statement,
          .condition = task.condition,
          .cause = cause,
          .graph_time = time,
          .scheduled = time};
}

std::vector<const Task*> started_roots(const catalog::Catalog& catalog) {
  std::vector<const Task*> tasks = catalog.all<Task>();
  std::erase_if(tasks, [](const Task* task) { return !task->started || !is_root(*task); });
  return tasks;
}

}  // namespace

Tasks::Tasks(storage::Store& store, JobBoard& jobs, TaskActions actions)
    : store_(store), jobs_(jobs), actions_(std::move(actions)), history_(store), opened_(store.now()) {}

void Tasks::stop() {
  std::vector<std::jthread> threads;
  // Declared after the threads, so that it is released before they are joined.
  const std::scoped_lock lock(mutex_);
  for (auto& [id, root] : roots_) {
    root.thread.request_stop();
    threads.push_back(std::move(root.thread));
  }
}

Tasks::Root& Tasks::state_of(const Task& task) {
  Root& root = roots_[task.id];
  const Instant resumed = task.resumed_on.value_or(task.created_on);
  if (root.schedule == task.schedule && root.since == resumed) return root;
  // What fell due while no Firn ran is passed over.
  const Instant from = root.since == resumed ? store_.now() : std::max(resumed, opened_);
  root.next = task.schedule.empty() ? from : TaskSchedule(task.schedule).next_after(from, resumed);
  root.schedule = task.schedule;
  root.since = resumed;
  root.quiet_at.reset();
  root.failures = 0;
  return root;
}

std::optional<Instant> Tasks::next_run(const Task& task) {
  const Root& root = state_of(task);
  const bool quiet =
      task.schedule.empty() && (task.condition.empty() || root.quiet_at == store_.ledger().last_commit());
  return root.running || quiet ? std::nullopt : root.next;
}

std::vector<Tasks::Due> Tasks::claim_due() {
  const catalog::CatalogRef catalog = store_.catalog();
  const std::scoped_lock lock(mutex_);
  const Instant now = store_.now();
  std::vector<Due> due;
  for (const Task* task : started_roots(*catalog)) {
    const std::optional<Instant> next = next_run(*task);
    if (!next || *next > now) continue;
    roots_[task->id].running = true;
    due.push_back(task->schedule.empty() ? Due{task->id, now, Cause::Trigger} : Due{task->id, *next, Cause::Schedule});
  }
  return due;
}

std::optional<Instant> Tasks::next_due() {
  const catalog::CatalogRef catalog = store_.catalog();
  const std::scoped_lock lock(mutex_);
  std::optional<Instant> earliest;
  for (const Task* task : started_roots(*catalog)) {
    if (const auto next = next_run(*task)) earliest = std::min(earliest.value_or(*next), *next);
  }
  return earliest;
}

std::optional<Instant> Tasks::start_due(const std::function<void()>& on_end) {
  for (const Due& due : claim_due()) {
    std::jthread thread([this, due, on_end](const std::stop_token& stop) {
      run_claimed(due, {stop});
      on_end();
    });
    const std::scoped_lock lock(mutex_);
    roots_[due.root].thread.swap(thread);
  }
  return next_due();
}

std::optional<Instant> Tasks::run_due(const Watch& watch) {
  for (const Due& due : claim_due()) run_claimed(due, {watch.stop});
  return next_due();
}

void Tasks::execute(ObjectId root, std::string config, const Watch& watch) {
  if (const std::scoped_lock lock(mutex_); std::exchange(roots_[root].running, true)) {
    throw Error(errc::kAlreadyRunning, "The task is already running.");
  }
  run_claimed({root, store_.now(), Cause::Execute, std::move(config)}, watch);
  if (watch.stop.stop_requested()) throw cancelled_error();
}

void Tasks::run_claimed(const Due& due, const Watch& watch) {
  const catalog::CatalogRef catalog = store_.catalog();
  const Instant last_commit = store_.ledger().last_commit();
  const auto* task = catalog->get<Task>(due.root);
  const refresh::RefreshState outcome =
      task != nullptr ? run_graph(*catalog, due, watch) : refresh::RefreshState::Cancelled;

  std::unique_lock lock(mutex_);
  roots_[due.root].running = false;
  if (task == nullptr || due.cause == Cause::Execute) return;
  Root& root = state_of(*task);
  if (!task->schedule.empty()) {
    root.next = TaskSchedule(task->schedule).next_after(store_.now(), root.since);
  } else if (outcome == refresh::RefreshState::Skipped) {
    root.quiet_at = last_commit;
    root.next = due.time + kTriggerPause;
  } else {
    root.quiet_at.reset();
    root.next = due.time + std::chrono::seconds(task->trigger_interval_seconds);
  }
  if (outcome == refresh::RefreshState::Succeeded) root.failures = 0;
  if (outcome != refresh::RefreshState::Failed || ++root.failures != task->failures_to_suspend) return;
  lock.unlock();
  suspend_after_failures(due.root);
}

refresh::RefreshState Tasks::run_graph(const catalog::Catalog& catalog, const Due& due, const Watch& watch) {
  const Task& root = *catalog.get<Task>(due.root);
  std::map<ObjectId, refresh::RefreshState> outcomes;
  refresh::RefreshState overall = refresh::RefreshState::Succeeded;
  int attempt = 1;
  ReturnValues values;
  const auto is_ready = [&](const Task& task) {
    std::vector<const Task*> earlier = predecessors(catalog, task);
    std::erase_if(earlier, [&](const Task* each) { return !each->started && each != &root; });
    const auto succeeded = [&](const Task* each) { return outcomes[each->id] == refresh::RefreshState::Succeeded; };
    return task.started && (task.finalizes == root.id || (!earlier.empty() && std::ranges::all_of(earlier, succeeded)));
  };
  for (const Task* task : with_followers(catalog, root)) {
    if (task != &root && !is_ready(*task)) continue;
    refresh::RefreshState& outcome = outcomes[task->id] = run_task(catalog, *task, due, attempt, values, watch);
    while (outcome == refresh::RefreshState::Failed && attempt <= root.retries)
      outcome = run_task(catalog, *task, due, ++attempt, values, watch);
    if (outcome == refresh::RefreshState::Cancelled || (outcome == refresh::RefreshState::Skipped && task == &root))
      return outcome;
    if (outcome == refresh::RefreshState::Failed) overall = outcome;
  }
  return overall;
}

refresh::RefreshState Tasks::run_task(const catalog::Catalog& catalog, const Task& task, const Due& due, int attempt,
                                      ReturnValues& values, const Watch& watch) {
  TaskRun run = planned_run(catalog, task, due.root, due.time, attempt > 1 ? Cause::Retry : due.cause);
  const bool is_first = task.id == due.root && attempt == 1;
  if (!is_first) run.scheduled = store_.now();
  run.attempt = attempt;
  run.query_id = random_uuid();
  run.config = due.config.empty() ? catalog.get<Task>(due.root)->config : due.config;
  RunContext context{run};
  for (const Task* earlier : predecessors(catalog, task)) context.predecessors[earlier->name] = values[earlier->id];
  try {
    if (task.condition.empty() || actions_.test_condition(task, context, watch)) {
      run.state = refresh::RefreshState::Executing;
      run.start = store_.now();
      history_.note(run);
      actions_.run_statement(task, context, {watch.stop, watch.progress, run.query_id});
      run.state = refresh::RefreshState::Succeeded;
    } else if (is_first && due.cause == Cause::Trigger) {
      return refresh::RefreshState::Skipped;
    } else {
      run.state = refresh::RefreshState::Skipped;
      run.error_number = errc::kConditionFalse.number;
      run.message = "Conditional expression for task evaluated to false.";
    }
  } catch (const std::exception& fault) {
    const auto* known = dynamic_cast<const Error*>(&fault);
    const Error error = known != nullptr ? *known : internal_error(fault.what());
    run.state = error.code() == errc::kCancelled ? refresh::RefreshState::Cancelled : refresh::RefreshState::Failed;
    run.error_number = error.code().number;
    run.message = error.what();
  }
  run.end = store_.now();
  values[task.id] = run.return_value;
  history_.note(run);
  return run.state;
}

void Tasks::suspend_after_failures(ObjectId root) {
  try {
    refresh::edit_catalog(store_, [&](catalog::Catalog& catalog) {
      if (catalog.get<Task>(root) == nullptr) return;
      Task task = *catalog.get<Task>(root);
      task.started = false;
      task.suspended_by_errors = true;
      task.suspended_on = store_.now();
      catalog.put(std::move(task));
    });
  } catch (const Error&) {
    // The store cannot commit, so the next failure tries again.
    const std::scoped_lock lock(mutex_);
    --roots_[root].failures;
  }
}

std::vector<TaskRun> Tasks::runs() {
  std::vector<TaskRun> all = history_.runs();
  const catalog::CatalogRef catalog = store_.catalog();
  const std::scoped_lock lock(mutex_);
  for (const Task* task : started_roots(*catalog)) {
    const auto next = task->schedule.empty() ? std::nullopt : next_run(*task);
    if (next) all.push_back(planned_run(*catalog, *task, task->id, *next, Cause::Schedule));
  }
  return all;
}

}  // namespace firn::tasks
