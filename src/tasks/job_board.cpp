#include "tasks/job_board.h"

#include <fmt/core.h>

namespace firn::tasks {

JobStatus JobBoard::status_of(ObjectId job) const {
  const std::scoped_lock lock(mutex_);
  const auto found = jobs_.find(job);
  return found == jobs_.end() ? JobStatus{} : found->second;
}

void JobBoard::update(ObjectId job, const std::function<void(JobStatus&)>& change) {
  const std::scoped_lock lock(mutex_);
  change(jobs_[job]);
}

void JobBoard::note_failure(ObjectId job, std::string_view subject, const std::string& error, bool stops, Instant now) {
  bool is_news = false;
  update(job, [&](JobStatus& status) {
    is_news = status.error != error || status.is_stopped != stops;
    status.error = error;
    status.is_stopped = stops;
    status.failing_since = status.failing_since.value_or(now);
    ++status.failures;
  });
  if (is_news && on_notice_) on_notice_(fmt::format("{} {}: {}", subject, stops ? "stopped" : "failed", error));
}

void JobBoard::note_stop(ObjectId job, std::string_view subject, std::string_view reason) {
  update(job, [](JobStatus& status) { status.is_stopped = true; });
  if (on_notice_) on_notice_(fmt::format("{} stopped: {}", subject, reason));
}

void JobBoard::note_success(ObjectId job, std::string_view subject) {
  bool has_recovered = false;
  update(job, [&](JobStatus& status) {
    has_recovered = status.failing_since.has_value();
    status.error.clear();
    status.is_stopped = false;
    status.failing_since.reset();
  });
  if (has_recovered && on_notice_) on_notice_(fmt::format("{} has recovered.", subject));
}

void JobBoard::forget(ObjectId job) {
  const std::scoped_lock lock(mutex_);
  jobs_.erase(job);
}

}  // namespace firn::tasks
