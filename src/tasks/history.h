#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "refresh/history/history.h"
#include "storage/store.h"

// The runs of tasks and alerts, as TASK_HISTORY and ALERT_HISTORY show them.
namespace firn::tasks {

enum class Cause : std::uint8_t { Schedule, Trigger, Execute, Retry };

struct TaskRun {
  static constexpr const char* kRecordKind = "task_run";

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

  [[nodiscard]] ObjectId job() const { return task; }
  [[nodiscard]] bool failed() const { return state == refresh::RefreshState::Failed; }
  [[nodiscard]] bool was_cancelled() const { return state == refresh::RefreshState::Cancelled; }
};

struct AlertRun {
  static constexpr const char* kRecordKind = "alert_run";
  enum class State : std::uint8_t {
    Scheduled,
    Executing,
    Failed,
    Cancelled,
    ConditionFalse,
    ConditionFailed,
    ActionFailed,
    Triggered
  };

  ObjectId alert{};
  refresh::TableName name;
  std::string condition, action, config, runbook;
  Cause cause{};
  State state = State::Scheduled;
  /// The query ids of the condition and of the action. The latter is empty unless the action was started.
  std::string query_id, action_query_id;
  int error_number = 0;
  std::string message;
  Instant scheduled;
  std::optional<Instant> end;
  /// Whether this run's failure suspended the alert.
  bool suspends = false;

  [[nodiscard]] ObjectId job() const { return alert; }
  [[nodiscard]] bool failed() const {
    return state == State::Failed || state == State::ConditionFailed || state == State::ActionFailed;
  }
  [[nodiscard]] bool was_cancelled() const { return state == State::Cancelled; }
};

/// The failed runs with which a history ends.
struct Failures {
  Instant first, last;
  /// The error of the last one.
  int error_number = 0;
  std::string message;
};

/// The runs of the last seven days. Safe to call from any thread.
template <class Run>
class RunHistory {
 public:
  explicit RunHistory(storage::Store& store);

  /// Adds a run that has begun or ended, in place of its earlier state.
  void note(const Run& run);
  [[nodiscard]] std::vector<Run> runs() const;
  /// Returns nothing unless the last run of this task or alert failed. Cancelled runs do not count.
  [[nodiscard]] std::optional<Failures> failures_of(ObjectId job) const;
  /// Stores the runs that have ended, and forgets those that are too old.
  void flush();

 private:
  storage::Store& store_;
  mutable std::mutex mutex_;
  std::map<ObjectId, std::deque<Run>> runs_;
  std::vector<engine::Record> waiting_;
};

/// Returns the error that a run reports for an exception.
Error error_of(const std::exception& fault);
/// Returns an error's message as a log or a webhook may have it, whose reader may have no right to the data.
std::string public_message(int error_number, const std::string& message);

}  // namespace firn::tasks
