#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "refresh/history.h"
#include "storage/store.h"

// The runs of tasks, as TASK_HISTORY shows them.
namespace firn::tasks {

struct TaskRun {
  enum class Cause : std::uint8_t { Schedule, Trigger, Execute, Retry };

  ObjectId task{};
  ObjectId root{};
  refresh::TableName name;
  std::string statement, condition;
  Cause cause{};
  /// This time is the same for all the tasks of one run of a graph.
  Instant graph_time;
  int attempt = 1;
  refresh::RefreshState state = refresh::RefreshState::Scheduled;
  std::string query_id;
  int error_number = 0;
  std::string message;
  Instant scheduled;
  std::optional<Instant> start, end;
  std::optional<std::string> return_value;
  std::string config;
};

/// The runs of the last seven days. Safe to call from any thread.
class TaskHistory {
 public:
  explicit TaskHistory(storage::Store& store);

  /// Adds a run that has begun or ended, in place of its earlier state.
  void note(const TaskRun& run);
  [[nodiscard]] std::vector<TaskRun> runs() const;
  /// Stores the runs that have ended, and forgets those that are too old.
  void flush();

 private:
  storage::Store& store_;
  mutable std::mutex mutex_;
  std::map<ObjectId, std::deque<TaskRun>> runs_;
  std::vector<engine::Record> waiting_;
};

}  // namespace firn::tasks
