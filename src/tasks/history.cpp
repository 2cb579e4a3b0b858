#include "tasks/history.h"

#include <algorithm>
#include <utility>

#include "storage/json.h"
#include "storage/records.h"

namespace firn::tasks {

FIRN_STORED(TaskRun, task, root, name, statement, condition, cause, graph_time, attempt, state, query_id, error_number,
            message, scheduled, start, end, return_value, config)

namespace {

constexpr std::chrono::days kKept{7};
/// This is as many as one query can ask for.
constexpr std::size_t kMostTaskRunsKept = 10000;

constexpr const char* kRecordKind = "task_run";

engine::Record to_record(const TaskRun& run) { return {kRecordKind, run.query_id, stored_text(run)}; }

}  // namespace

TaskHistory::TaskHistory(storage::Store& store) : store_(store) {
  for (TaskRun& run : storage::load_all<TaskRun>(store.engine(), kRecordKind))
    runs_[run.task].push_back(std::move(run));
}

void TaskHistory::note(const TaskRun& run) {
  const std::scoped_lock lock(mutex_);
  std::deque<TaskRun>& runs = runs_[run.task];
  if (!runs.empty() && !runs.back().end) runs.pop_back();
  runs.push_back(run);
  if (run.end) waiting_.push_back(to_record(run));
}

std::vector<TaskRun> TaskHistory::runs() const {
  const std::scoped_lock lock(mutex_);
  std::vector<TaskRun> all;
  for (const auto& [task, runs] : runs_) all.insert(all.end(), runs.begin(), runs.end());
  return all;
}

void TaskHistory::flush() {
  {
    const std::scoped_lock lock(mutex_);
    std::vector<engine::Record> records = std::exchange(waiting_, {});
    for (auto& [task, runs] : runs_) {
      while (runs.size() > kMostTaskRunsKept || (!runs.empty() && runs.front().scheduled < store_.now() - kKept)) {
        records.push_back(storage::removal(to_record(runs.front())));
        runs.pop_front();
      }
    }
    std::erase_if(runs_, [](const auto& entry) { return entry.second.empty(); });
    store_.add_to_backlog(std::move(records));
  }
  store_.store_backlog();
}

}  // namespace firn::tasks
