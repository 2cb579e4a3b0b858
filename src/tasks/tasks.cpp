#include "tasks/tasks.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/uuid.h"
#include "refresh/graph_keeper.h"
#include "tasks/graph.h"
#include "tasks/job_notices.h"
#include "tasks/notifier.h"
#include "tasks/schedule.h"

namespace firn::tasks {

using catalog::Task;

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

template <class Job>
void suspend_for_errors(catalog::Catalog& catalog, ObjectId id, Instant now) {
  if (catalog.get<Job>(id) == nullptr) return;
  Job job = *catalog.get<Job>(id);
  job.started = false;
  job.suspended_by_errors = true;
  job.suspended_on = now;
  catalog.put(std::move(job));
}

}  // namespace

/// When a root task or an alert runs. It refers to its catalog.
struct Tasks::Timing {
  ObjectId id;
  std::string_view schedule;
  Instant resumed;
  bool started = false;
  /// Whether commits start it, if it has no schedule; and how long it then rests after a success and after a failure.
  bool is_triggered = false;
  Duration rest{}, rest_after_failure{};
  int failures_to_suspend = 0;

  /// Returns nothing for any other object.
  static std::optional<Timing> of(const catalog::AnyObject& object) {
    if (const auto* alert = std::get_if<catalog::Alert>(&object)) {
      return Timing{alert->id,
                    alert->schedule,
                    alert->resumed_on.value_or(alert->created_on),
                    alert->started,
                    true,
                    kTriggerPause,
                    std::chrono::minutes(1),
                    alert->failures_to_suspend};
    }
    const auto* task = std::get_if<Task>(&object);
    if (task == nullptr || !is_root(*task)) return std::nullopt;
    const std::chrono::seconds rest(task->trigger_interval_seconds);
    return Timing{task->id,      task->schedule,           task->resumed_on.value_or(task->created_on),
                  task->started, !task->condition.empty(), rest,
                  rest,          task->failures_to_suspend};
  }

  static std::vector<Timing> of_started(const catalog::Catalog& catalog) {
    std::vector<Timing> all;
    for (const auto& [id, object] : catalog.objects()) {
      if (const std::optional<Timing> timing = of(*object); timing && timing->started) all.push_back(*timing);
    }
    return all;
  }
};

Tasks::Tasks(storage::Store& store, JobBoard& jobs, TaskActions actions)
    : store_(store),
      jobs_(jobs),
      actions_(std::move(actions)),
      history_(store),
      alerts_(store, jobs, actions_.open_alert),
      notifier_(std::make_unique<Notifier>(store, jobs)),
      opened_(store.now()) {}

Tasks::~Tasks() { stop(); }

void Tasks::stop() {
  {
    std::vector<std::jthread> threads;
    // Declared after the threads, so that it is released before they are joined.
    const std::scoped_lock lock(mutex_);
    for (auto& [id, root] : roots_) {
      root.thread.request_stop();
      threads.push_back(std::move(root.thread));
    }
  }
  notifier_->stop();
}

void Tasks::flush() {
  notifier_->expire();
  alerts_.flush();
  history_.flush();
}

Tasks::Root& Tasks::state_of(const Timing& timing) {
  Root& root = roots_[timing.id];
  if (root.schedule == timing.schedule && root.since == timing.resumed) return root;
  // What fell due while no Firn ran is passed over.
  const Instant from = root.since == timing.resumed ? store_.now() : std::max(timing.resumed, opened_);
  root.next = timing.schedule.empty() ? from : TaskSchedule(timing.schedule).next_after(from, timing.resumed);
  root.schedule = timing.schedule;
  root.since = timing.resumed;
  root.quiet_at.reset();
  root.failures = 0;
  return root;
}

std::optional<Instant> Tasks::next_run(const Timing& timing) {
  const Root& root = state_of(timing);
  const bool quiet =
      timing.schedule.empty() && (!timing.is_triggered || root.quiet_at == store_.ledger().last_commit());
  return root.running || quiet ? std::nullopt : root.next;
}

std::vector<Tasks::Due> Tasks::claim_due() {
  notifier_->resume();
  const catalog::CatalogRef catalog = store_.catalog();
  const std::scoped_lock lock(mutex_);
  const Instant now = store_.now();
  std::vector<Due> due;
  for (const Timing& timing : Timing::of_started(*catalog)) {
    const std::optional<Instant> next = next_run(timing);
    if (!next || *next > now) continue;
    Root& root = roots_[timing.id];
    root.running = true;
    due.push_back(timing.schedule.empty() ? Due{timing.id, now, Cause::Trigger}
                                          : Due{timing.id, *next, Cause::Schedule});
    due.back().is_last_chance = timing.failures_to_suspend > 0 && root.failures + 1 >= timing.failures_to_suspend;
  }
  return due;
}

std::optional<Instant> Tasks::next_due() {
  const catalog::CatalogRef catalog = store_.catalog();
  const std::scoped_lock lock(mutex_);
  std::optional<Instant> earliest;
  for (const Timing& timing : Timing::of_started(*catalog)) {
    if (const auto next = next_run(timing)) earliest = std::min(earliest.value_or(*next), *next);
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
    throw Error(errc::kAlreadyRunning, store_.catalog()->get<Task>(root) != nullptr ? "The task is already running."
                                                                                    : "The alert is already running.");
  }
  run_claimed({root, store_.now(), Cause::Execute, std::move(config)}, watch);
  if (watch.stop.stop_requested()) throw cancelled_error();
}

void Tasks::run_claimed(const Due& due, const Watch& watch) {
  const catalog::CatalogRef catalog = store_.catalog();
  const Instant last_commit = store_.ledger().last_commit();
  refresh::RefreshState outcome = refresh::RefreshState::Cancelled;
  if (const auto* alert = catalog->get<catalog::Alert>(due.root)) {
    outcome = alerts_.run(*catalog, *alert, due.time, due.cause, due.is_last_chance, watch);
  } else if (catalog->get<Task>(due.root) != nullptr) {
    outcome = run_graph(*catalog, due, watch);
  }
  if (outcome == refresh::RefreshState::Failed) note_failed_run(due);

  const auto object = catalog->objects().find(due.root);
  const std::optional<Timing> timing = object != catalog->objects().end() ? Timing::of(*object->second) : std::nullopt;
  const std::scoped_lock lock(mutex_);
  roots_[due.root].running = false;
  if (timing && due.cause != Cause::Execute) plan_next(*timing, due, outcome, last_commit);
}

void Tasks::plan_next(const Timing& timing, const Due& due, refresh::RefreshState outcome, Instant last_commit) {
  Root& root = state_of(timing);
  const bool failed = outcome == refresh::RefreshState::Failed;
  if (!timing.schedule.empty()) {
    root.next = TaskSchedule(timing.schedule).next_after(store_.now(), root.since);
  } else if (outcome == refresh::RefreshState::Skipped) {
    root.quiet_at = last_commit;
    root.next = due.time + kTriggerPause;
  } else {
    root.quiet_at.reset();
    root.next = due.time + (failed ? timing.rest_after_failure : timing.rest);
  }
  if (failed) ++root.failures;
  if (outcome == refresh::RefreshState::Succeeded) root.failures = 0;
}

refresh::RefreshState Tasks::run_graph(const catalog::Catalog& catalog, const Due& due, const Watch& watch) {
  const Task& root = *catalog.get<Task>(due.root);
  std::map<ObjectId, refresh::RefreshState> outcomes;
  refresh::RefreshState overall = refresh::RefreshState::Succeeded;
  int attempt = 1;
  GraphRuns runs;
  const auto is_ready = [&](const Task& task) {
    std::vector<const Task*> earlier = predecessors(catalog, task);
    std::erase_if(earlier, [&](const Task* each) { return !each->started && each != &root; });
    const auto succeeded = [&](const Task* each) { return outcomes[each->id] == refresh::RefreshState::Succeeded; };
    return task.started && (task.finalizes == root.id || (!earlier.empty() && std::ranges::all_of(earlier, succeeded)));
  };
  for (const Task* task : with_followers(catalog, root)) {
    if (task != &root && !is_ready(*task)) continue;
    refresh::RefreshState& outcome = outcomes[task->id] = run_task(catalog, *task, due, attempt, runs, watch);
    while (outcome == refresh::RefreshState::Failed && attempt <= root.retries)
      outcome = run_task(catalog, *task, due, ++attempt, runs, watch);
    if (outcome == refresh::RefreshState::Cancelled || (outcome == refresh::RefreshState::Skipped && task == &root))
      return outcome;
    if (outcome == refresh::RefreshState::Failed) overall = outcome;
  }
  if (overall == refresh::RefreshState::Succeeded && runs.size() > 1)
    notify_graph_success(*notifier_, root, runs[root.id], store_.now());
  return overall;
}

refresh::RefreshState Tasks::run_task(const catalog::Catalog& catalog, const Task& task, const Due& due, int attempt,
                                      GraphRuns& runs, const Watch& watch) {
  TaskRun run = planned_run(catalog, task, due.root, due.time, attempt > 1 ? Cause::Retry : due.cause);
  const bool is_first = task.id == due.root && attempt == 1;
  if (!is_first) run.scheduled = store_.now();
  run.attempt = attempt;
  run.query_id = random_uuid();
  run.config = due.config.empty() ? catalog.get<Task>(due.root)->config : due.config;
  RunContext context{&run};
  for (const Task* earlier : predecessors(catalog, task)) {
    const auto found = runs.find(earlier->id);
    context.predecessors[earlier->name] = found != runs.end() ? found->second.return_value : std::nullopt;
  }
  try {
    if (task.condition.empty() || actions_.test_condition(task, context, watch)) {
      run.state = refresh::RefreshState::Executing;
      run.start = store_.now();
      history_.note(run);
      actions_.run_statement(task, context, {watch.stop, watch.progress, run.query_id});
      run.state = refresh::RefreshState::Succeeded;
    } else if (is_first && due.cause == Cause::Trigger && !history_.failures_of(task.id)) {
      // A false condition leaves no trace, unless it is what shows that the task has recovered.
      return refresh::RefreshState::Skipped;
    } else {
      run.state = refresh::RefreshState::Skipped;
      run.error_number = errc::kConditionFalse.number;
      run.message = "Conditional expression for task evaluated to false.";
    }
  } catch (const std::exception& fault) {
    const Error error = error_of(fault);
    run.state = error.code() == errc::kCancelled ? refresh::RefreshState::Cancelled : refresh::RefreshState::Failed;
    run.error_number = error.code().number;
    run.message = error.what();
  }
  run.end = store_.now();
  runs[task.id] = run;
  history_.note(run);
  report(catalog, run);
  return run.state;
}

void Tasks::report(const catalog::Catalog& catalog, const TaskRun& run) {
  if (run.was_cancelled()) return;
  const std::string subject = "Task " + run.name.qualified;
  if (!run.failed()) return jobs_.note_success(run.task, subject);
  jobs_.note_failure(run.task, subject, public_message(run.error_number, run.message), false, store_.now());
  notify_task_failure(*notifier_, catalog, *catalog.get<Task>(run.root), run);
}

void Tasks::note_failed_run(const Due& due) {
  try {
    // The failure is stored at once, so that it still shows after a crash.
    flush();
    if (!due.is_last_chance) return;
    std::string subject;
    refresh::edit_catalog(store_, [&](catalog::Catalog& catalog) {
      const auto found = catalog.objects().find(due.root);
      if (found == catalog.objects().end()) return;
      subject = fmt::format("{} {}", sql::noun_of(kind_of(*found->second).value()),
                            catalog.qualified_name(base_of(*found->second)));
      suspend_for_errors<Task>(catalog, due.root, store_.now());
      suspend_for_errors<catalog::Alert>(catalog, due.root, store_.now());
    });
    if (!subject.empty()) jobs_.note_stop(due.root, subject, "Too many runs in a row have failed, so it is suspended.");
  } catch (const Error&) {
    return;  // The store cannot commit, so the next failure tries again.
  }
}

std::map<ObjectId, Instant> Tasks::next_runs(const catalog::Catalog& catalog) {
  const std::scoped_lock lock(mutex_);
  std::map<ObjectId, Instant> times;
  for (const Timing& timing : Timing::of_started(catalog)) {
    if (const auto next = timing.schedule.empty() ? std::nullopt : next_run(timing)) times[timing.id] = *next;
  }
  return times;
}

std::vector<TaskRun> Tasks::runs() {
  std::vector<TaskRun> all = history_.runs();
  const catalog::CatalogRef catalog = store_.catalog();
  for (const auto& [id, time] : next_runs(*catalog)) {
    if (const auto* task = catalog->get<Task>(id))
      all.push_back(planned_run(*catalog, *task, id, time, Cause::Schedule));
  }
  return all;
}

std::vector<AlertRun> Tasks::alert_runs() {
  std::vector<AlertRun> all = alerts_.history().runs();
  const catalog::CatalogRef catalog = store_.catalog();
  for (const auto& [id, time] : next_runs(*catalog)) {
    if (const auto* alert = catalog->get<catalog::Alert>(id))
      all.push_back(planned_run(*catalog, *alert, time, Cause::Schedule));
  }
  return all;
}

std::optional<Failures> Tasks::failures_of(ObjectId job) const {
  std::optional<Failures> failures = history_.failures_of(job);
  return failures ? failures : alerts_.history().failures_of(job);
}

}  // namespace firn::tasks
