#include "tasks/alerts.h"

#include <algorithm>
#include <utility>

#include "base/uuid.h"
#include "storage/json.h"
#include "storage/records.h"

namespace firn::tasks {
namespace {

using AlertState = AlertRun::State;

constexpr const char* kProgressKind = "alert_progress";

engine::Record progress_record(const AlertProgress& progress) {
  return {kProgressKind, std::to_string(raw(progress.alert)), stored_text(progress)};
}

}  // namespace

AlertRun planned_run(const catalog::Catalog& catalog, const catalog::Alert& alert, Instant time, Cause cause) {
  return {.alert = alert.id,
          .name = refresh::name_in(catalog, alert),
          .condition = alert.condition,
          .action = alert.action,
          .config = alert.config,
          .runbook = alert.runbook,
          .cause = cause,
          .scheduled = time};
}

Alerts::Alerts(storage::Store& store, JobBoard& jobs, OpenAlertSession open)
    : store_(store), jobs_(jobs), open_(std::move(open)), history_(store) {
  for (const AlertProgress& progress : storage::load_all<AlertProgress>(store.engine(), kProgressKind))
    progress_[progress.alert] = progress;
}

AlertProgress Alerts::progress_of(const catalog::Alert& alert) {
  const Instant start = std::max(alert.resumed_on, alert.retargeted_on).value_or(alert.created_on);
  const std::scoped_lock lock(mutex_);
  const auto found = progress_.find(alert.id);
  if (found == progress_.end()) return {alert.id, Instant(), start};
  return {alert.id, found->second.last_success, std::max(found->second.read_to, start)};
}

void Alerts::advance(const AlertProgress& progress) {
  const std::scoped_lock lock(mutex_);
  progress_[progress.alert] = progress;
  store_.add_to_backlog({progress_record(progress)});
}

bool Alerts::evaluate(const catalog::Alert& alert, const AlertContext& context, const Watch& watch) {
  AlertRun& run = context.run;
  RunContext shared{.alert = &context};
  const auto note_executing = [&] {
    run.state = AlertState::Executing;
    history_.note(run);
  };
  AlertState on_failure = AlertState::Failed;
  try {
    const std::unique_ptr<AlertSession> session = open_(alert, shared);
    on_failure = AlertState::ConditionFailed;
    // An alert on new data leaves no trace unless its condition holds or fails.
    if (!alert.schedule.empty()) note_executing();
    const std::optional<bool> holds = session->test_condition({watch.stop, watch.progress, run.query_id});
    if (!holds) return false;
    if (*holds) {
      on_failure = AlertState::ActionFailed;
      run.action_query_id = random_uuid();
      note_executing();
      session->run_action({watch.stop, watch.progress, run.action_query_id});
    }
    run.state = *holds ? AlertState::Triggered : AlertState::ConditionFalse;
  } catch (const std::exception& fault) {
    const Error error = error_of(fault);
    run.state = error.code() == errc::kCancelled ? AlertState::Cancelled : on_failure;
    run.error_number = error.code().number;
    run.message = error.what();
  }
  return true;
}

refresh::RefreshState Alerts::run(const catalog::Catalog& catalog, const catalog::Alert& alert, Instant time,
                                  Cause cause, bool is_last_chance, const Watch& watch) {
  AlertRun run = planned_run(catalog, alert, time, cause);
  run.query_id = random_uuid();
  const AlertProgress before = progress_of(alert);
  const AlertContext context{run, before.last_success, before.read_to, store_.ledger().last_commit()};
  const bool had_failed = history_.failures_of(alert.id).has_value();
  const bool had_data = evaluate(alert, context, watch);
  if (!had_data && !had_failed) return refresh::RefreshState::Skipped;
  if (!had_data) run.state = AlertState::ConditionFalse;
  run.end = store_.now();
  run.suspends = is_last_chance && run.failed();
  if (!alert.schedule.empty() || run.state != AlertState::ConditionFalse || had_failed) history_.note(run);
  if (run.was_cancelled()) return refresh::RefreshState::Cancelled;
  const std::string subject = "Alert " + run.name.qualified;
  if (run.failed()) {
    jobs_.note_failure(alert.id, subject, public_message(run.error_number, run.message), false, *run.end);
    return refresh::RefreshState::Failed;
  }
  advance({alert.id, time, context.read_to});
  jobs_.note_success(alert.id, subject);
  return refresh::RefreshState::Succeeded;
}

void Alerts::flush() {
  {
    const std::scoped_lock lock(mutex_);
    const catalog::CatalogRef catalog = store_.catalog();
    std::erase_if(progress_, [&](const auto& entry) {
      const bool is_gone = catalog->get_even_if_dropped<catalog::Alert>(entry.first) == nullptr;
      if (is_gone) store_.add_to_backlog({storage::removal(progress_record(entry.second))});
      return is_gone;
    });
  }
  history_.flush();
}

}  // namespace firn::tasks
