// How the background jobs are doing: tasks, alerts, pipes, sources and sinks.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/ids.h"

namespace firn::tasks {

struct JobStatus {
  /// Why the last attempt failed. It is empty if that succeeded.
  std::string error;
  /// Whether the job has given up until someone mends the cause. Otherwise it tries again by itself.
  bool is_stopped = false;
  std::optional<Instant> failing_since;
  /// The time of the oldest data that the job has yet to move. It is empty while the job is caught up.
  std::optional<Instant> behind_since;
  /// The tables that the job fills, which are as far behind as it is.
  std::vector<ObjectId> tables;
  /// What the runs of a task have read and written, in this process.
  std::set<ObjectId> read, written;
  /// These count from the start of the process: rows moved, records or files rejected, and failed attempts.
  std::int64_t rows = 0, rejected = 0, failures = 0;

  [[nodiscard]] Duration lag(Instant now) const { return std::max(Duration{}, now - behind_since.value_or(now)); }
};

/// Each job reports here, and health and the metrics read it. Safe to call from any thread.
class JobBoard {
 public:
  /// `on_notice`, if it is set, is given a sentence when a job begins to fail, fails in a new way, or recovers.
  explicit JobBoard(std::function<void(std::string_view)> on_notice) : on_notice_(std::move(on_notice)) {}

  [[nodiscard]] JobStatus status_of(ObjectId job) const;
  void update(ObjectId job, const std::function<void(JobStatus&)>& change);
  /// `subject` begins the notice, as in `Pipe DB.PUBLIC.LOAD`.
  void note_failure(ObjectId job, std::string_view subject, const std::string& error, bool stops, Instant now);
  /// Says that a job has given up, after the failures that were noted.
  void note_stop(ObjectId job, std::string_view subject, std::string_view reason);
  void note_success(ObjectId job, std::string_view subject);
  /// Passes on a sentence about something that leaves the job healthy, such as a file that it has rejected.
  void notice(std::string_view sentence) const {
    if (on_notice_) on_notice_(sentence);
  }
  void forget(ObjectId job);

 private:
  std::function<void(std::string_view)> on_notice_;
  mutable std::mutex mutex_;
  std::map<ObjectId, JobStatus> jobs_;
};

}  // namespace firn::tasks
