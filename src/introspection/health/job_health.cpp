#include "introspection/health/job_health.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/overloaded.h"
#include "catalog/hidden_tables.h"
#include "catalog/sources.h"
#include "ingest/pipes.h"
#include "introspection/monitoring.h"
#include "tasks/graph.h"

namespace firn::introspection {
namespace {

using JobState = JobHealth::State;

/// The lag of a source or a pipe shows in the tables that it fills. A sink has no table after it, and no target lag.
constexpr std::chrono::minutes kLongestSinkLag{1};

}  // namespace

JobSurvey::JobSurvey(const execution::Services& services, const refresh::Graph& graph, const bind::Names& names,
                     Instant now)
    : services_(services), names_(names), now_(now) {
  using namespace catalog;
  for (const auto& [id, object] : names.catalog().objects()) {
    std::visit(Overloaded{[&](const Task& task) { add_task(task); },
                          [&](const Alert& alert) {
                            add_scheduled(alert, Alert::kKind, alert.started, alert.suspended_by_errors == true,
                                          alert.suspended_on);
                          },
                          [&](const Pipe& pipe) { add_pipe(pipe); },
                          [&](const Integration& integration) { add_webhook(integration); },
                          [&](const Source& source) {
                            Job& job = add_mover(source, Source::kKind, source.suspended);
                            for (const SourceTable& each : source.tables) job.tables.push_back(each.id);
                          },
                          [&](const Sink& sink) {
                            Job& job = add_mover(sink, Sink::kKind, sink.suspended);
                            if (const auto* table = resolve<Relation>(names.catalog(), sink.table))
                              job.tables = {table->id};
                          },
                          [](const auto& /*other*/) {}},
               *object);
  }
  for (std::size_t i = 0; i < jobs_.size(); ++i) {
    if (jobs_[i].health.kind == sql::ObjectKind::Sink) continue;
    for (const ObjectId table : jobs_[i].tables) note_delay(table, {jobs_[i].health.lag.value_or(Duration{}), i});
  }
  if (delays_.empty()) return;
  for (const refresh::NodeRef& node : graph.nodes()) {
    for (const bind::Dependency& input : node->bound.dependencies) {
      if (const auto found = delays_.find(input.id); found != delays_.end()) note_delay(node->table.id, found->second);
    }
  }
}

void JobSurvey::note_delay(ObjectId table, Delay delay) {
  if (delay.lag == Duration{}) return;
  Delay& longest = delays_[table];
  if (delay.lag > longest.lag) longest = delay;
}

void JobSurvey::add_task(const catalog::Task& task) {
  bool started = task.started;
  std::optional<Instant> suspended_on = task.suspended_on;
  // A task runs only when its graph does.
  const auto* finalized = names_.catalog().get<catalog::Task>(task.finalizes);
  for (const catalog::Task* root : tasks::roots_of(names_.catalog(), finalized != nullptr ? *finalized : task)) {
    if (root->started || root->suspended_by_errors) continue;
    started = false;
    suspended_on = std::max(suspended_on, root->suspended_on);
  }
  add_scheduled(task, catalog::Task::kKind, started, task.suspended_by_errors, suspended_on);
}

void JobSurvey::add_scheduled(const catalog::Object& object, sql::ObjectKind kind, bool started, bool stopped_by_errors,
                              std::optional<Instant> suspended_on) {
  JobHealth job{kind, refresh::name_in(names_.catalog(), object), started ? JobState::Ok : JobState::Suspended};
  job.failures = services_.jobs.status_of(object.id).failures;
  const std::optional<tasks::Failures> failures = services_.tasks.failures_of(object.id);
  // Whoever suspends a job by hand after it has failed has seen the failure.
  if (failures && (started || stopped_by_errors || suspended_on < failures->last)) {
    job.state = JobState::Failed;
    job.failing_since = failures->first;
    job.error = message_of_run(names_.access(), &object, failures->error_number, failures->message);
  }
  if (stopped_by_errors) {
    job.state = JobState::Stopped;
    if (!job.failing_since) job.failing_since = suspended_on;
    job.error = fmt::format("It was suspended after failures in a row, and runs again after ALTER {} ... RESUME.{}{}",
                            sql::keyword_of(kind), job.error.empty() ? "" : " ", job.error);
  }
  jobs_.push_back({&object, std::move(job)});
}

JobSurvey::Job& JobSurvey::add_mover(const catalog::Object& object, sql::ObjectKind kind, bool suspended) {
  tasks::JobStatus status = services_.jobs.status_of(object.id);
  // A source that cannot reach its system does not know what it is missing, so all since then counts as missing.
  if (kind == sql::ObjectKind::Source && !status.behind_since) status.behind_since = status.failing_since;
  JobHealth job{.kind = kind,
                .name = refresh::name_in(names_.catalog(), object),
                .state = services_.dynamic_tables.has_scheduler() ? JobState::Ok : JobState::Idle,
                .lag = status.lag(now_),
                .rows = status.rows,
                .rejected = status.rejected,
                .failures = status.failures};
  if (suspended) {
    job.state = JobState::Suspended;
  } else if (status.is_stopped || !status.error.empty()) {
    job.state = status.is_stopped ? JobState::Stopped : JobState::Failed;
    job.error = status.error;
    job.failing_since = status.failing_since;
  } else if (job.state == JobState::Ok && kind == sql::ObjectKind::Sink && job.lag > kLongestSinkLag) {
    job.state = JobState::Late;
    job.error = "It is more than a minute behind. The other system is slow, or holds a lock.";
  }
  return jobs_.emplace_back(Job{&object, std::move(job), std::move(status.tables)});
}

void JobSurvey::add_pipe(const catalog::Pipe& pipe) {
  JobHealth& job = add_mover(pipe, catalog::Pipe::kKind, pipe.paused).health;
  const ingest::PipeStatus status = services_.pipes.status_of(pipe.id);
  if (job.is_failing() && status.error)
    job.error = message_of_run(names_.access(), &pipe, status.error->code().number, status.error->what());
  if (job.is_failing() || pipe.paused || !status.rejecting_since) return;
  // Whoever truncates the error table has seen the rejection.
  const auto errors = services_.store.ledger().version_at(hidden_table_of(names_.catalog(), pipe)->id, Instant::max());
  if (!errors || errors->rows == 0) return;
  job.state = JobState::Failed;
  job.failing_since = status.rejecting_since;
  job.error = fmt::format("Its latest file was rejected whole. ERROR_TABLE({}) says why.", job.name.qualified);
}

void JobSurvey::add_webhook(const catalog::Integration& integration) {
  const tasks::JobStatus status = services_.jobs.status_of(integration.id);
  if (!integration.is_webhook() || !integration.enabled || status.error.empty()) return;
  jobs_.push_back({&integration,
                   {.kind = catalog::Integration::kKind,
                    .name = {"", "", integration.name, catalog::display_name(integration.name)},
                    .state = JobState::Failed,
                    .error = status.error,
                    .failing_since = status.failing_since,
                    .failures = status.failures}});
}

void JobSurvey::add_source_lag(TableHealth& table) const {
  const auto found = delays_.find(table.id);
  if (found == delays_.end()) return;
  table.source_lag = found->second.lag;
  if (table.source_lag <= table.lag) return;
  table.lag = table.source_lag;
  const Job& job = jobs_[found->second.job];
  const std::string noun = ascii_lower(sql::keyword_of(job.health.kind));
  table.lagging_source =
      names_.sees(*job.object) && table.monitored ? noun + ' ' + job.health.name.qualified : "a " + noun;
}

std::vector<JobHealth> JobSurvey::health(const std::set<ObjectId>* tables) const {
  const catalog::Access& access = names_.access();
  std::vector<JobHealth> shown;
  for (const Job& job : jobs_) {
    const bool is_wanted =
        tables == nullptr || std::ranges::any_of(job.tables, [&](ObjectId id) { return tables->contains(id); });
    if (is_wanted && names_.sees(*job.object) &&
        (access.allows(*job.object, "MONITOR") || access.has_role(catalog::kAccountAdmin)))
      shown.push_back(job.health);
  }
  return shown;
}

}  // namespace firn::introspection
