#include "tasks/history.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "refresh/explain/disclosure.h"
#include "storage/json.h"
#include "storage/records.h"

namespace firn::tasks {

FIRN_STORED(TaskRun, task, root, name, statement, condition, cause, graph_time, attempt, state, query_id, error_number,
            message, scheduled, start, end, return_value, config)
FIRN_STORED(AlertRun, alert, name, condition, action, config, runbook, cause, state, query_id, action_query_id,
            error_number, message, scheduled, end, suspends)

namespace {

constexpr std::chrono::days kKept{7};
/// This is as many as one query can ask for.
constexpr std::size_t kMostRunsKept = 10000;

template <class Run>
engine::Record run_record(const Run& run) {
  return {Run::kRecordKind, run.query_id, stored_text(run)};
}

}  // namespace

template <class Run>
RunHistory<Run>::RunHistory(storage::Store& store) : store_(store) {
  for (Run& run : storage::load_all<Run>(store.engine(), Run::kRecordKind)) runs_[run.job()].push_back(std::move(run));
  for (auto& [job, runs] : runs_) std::ranges::stable_sort(runs, {}, &Run::end);
}

template <class Run>
void RunHistory<Run>::note(const Run& run) {
  const std::scoped_lock lock(mutex_);
  std::deque<Run>& runs = runs_[run.job()];
  if (!runs.empty() && !runs.back().end) runs.pop_back();
  runs.push_back(run);
  if (run.end) waiting_.push_back(run_record(run));
}

template <class Run>
std::vector<Run> RunHistory<Run>::runs() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Run> all;
  for (const auto& [job, runs] : runs_) all.insert(all.end(), runs.begin(), runs.end());
  return all;
}

template <class Run>
std::optional<Failures> RunHistory<Run>::failures_of(ObjectId job) const {
  const std::scoped_lock lock(mutex_);
  const auto found = runs_.find(job);
  if (found == runs_.end()) return std::nullopt;
  std::optional<Failures> failures;
  for (const Run& run : std::views::reverse(found->second)) {
    if (!run.end || run.was_cancelled()) continue;
    if (!run.failed()) break;
    if (!failures) failures = {*run.end, *run.end, run.error_number, run.message};
    failures->first = *run.end;
  }
  return failures;
}

template <class Run>
void RunHistory<Run>::flush() {
  {
    const std::scoped_lock lock(mutex_);
    std::vector<engine::Record> records = std::exchange(waiting_, {});
    for (auto& [job, runs] : runs_) {
      // A last run that failed is kept, since it is why the job is unhealthy.
      const std::size_t least = runs.back().failed() && store_.catalog()->objects().contains(job) ? 1 : 0;
      while (runs.size() > kMostRunsKept || (runs.size() > least && runs.front().scheduled < store_.now() - kKept)) {
        records.push_back(storage::removal(run_record(runs.front())));
        runs.pop_front();
      }
    }
    std::erase_if(runs_, [](const auto& entry) { return entry.second.empty(); });
    store_.add_to_backlog(std::move(records));
  }
  store_.store_backlog();
}

template class RunHistory<TaskRun>;
template class RunHistory<AlertRun>;

Error error_of(const std::exception& fault) {
  const auto* known = dynamic_cast<const Error*>(&fault);
  return known != nullptr ? *known : internal_error(fault.what());
}

std::string public_message(int error_number, const std::string& message) {
  const ErrorCode code{error_number};
  // A script's error and a syntax error may quote whatever the failed statement had.
  const bool withholds =
      code.may_quote_data() || error_number == errc::kScriptFailed.number || error_number == errc::kSyntax.number;
  return withholds ? refresh::withheld_message(code) : message;
}

}  // namespace firn::tasks
