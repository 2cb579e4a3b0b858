// Decides when each pipe polls its stage, and keeps track of how that goes.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "ingest/pipe_poll.h"
#include "refresh/scheduling/scheduled_tasks.h"

namespace firn::ingest {

/// How a pipe has fared since the process started.
struct PipeStatus {
  std::int64_t pending_files = 0;
  std::optional<std::string> oldest_pending_file, last_file;
  std::optional<Instant> oldest_pending_time, last_ingested, last_listed, last_error_time;
  /// The failure of the last poll.
  std::optional<Error> error;
  /// This is set while the latest file is one that was rejected whole, even if that was before the process started.
  std::optional<Instant> rejecting_since;
};

/// Safe to call from any thread.
class Pipes final : public refresh::ScheduledTasks {
 public:
  /// It does not use the services until the first poll.
  explicit Pipes(const execution::Services& services) : services_(services) {}

  std::optional<Instant> start_due(const std::function<void()>& on_end) override;
  std::optional<Instant> run_due(const Watch& watch) override;
  void stop() override;

  [[nodiscard]] PipeStatus status_of(ObjectId pipe) const;
  /// Runs ALTER PIPE ... REFRESH, and returns the files that it has queued. With `loads_now` it then polls.
  std::vector<std::string> refresh(ObjectId pipe, const std::string& prefix, std::optional<Instant> modified_after,
                                   bool loads_now, const Watch& watch);

 private:
  struct Run {
    /// Whoever holds `turn` may use `memory`. The rest belongs to `mutex_`.
    std::timed_mutex turn;
    PipeMemory memory;
    Instant next;
    bool is_running = false;
    /// Whether the last poll left nothing that a later one could do, unless the stage changes.
    bool is_settled = false;
    /// A pipe without AUTO_INGEST polls only while it may have queued files.
    bool may_have_queue = true;
    int failures = 0;
    PipeStatus status;
  };
  using RunRef = std::shared_ptr<Run>;

  RunRef run_of(ObjectId pipe);
  std::vector<std::pair<ObjectId, RunRef>> claim_due();
  /// Returns the next time that a pipe is due, leaving out the settled ones among `polled`.
  std::optional<Instant> next_due(const std::vector<std::pair<ObjectId, RunRef>>& polled) const;
  void run_claimed(ObjectId id, Run& run, const Watch& watch);
  /// The caller holds the pipe's turn. This reports its failures, and throws none.
  void poll(ObjectId id, Run& run, const Watch& watch);
  /// Returns how long to wait before the next poll.
  Duration look_and_load(const catalog::Catalog& catalog, const catalog::Pipe& pipe, Run& run, const Watch& watch);
  /// Reads what is stored of the pipe's files, unless its memory has that. The caller holds the pipe's turn.
  void recall(ObjectId pipe, Run& run);
  /// Tells the pipe's ERROR_INTEGRATION of a failure that is not one file's.
  void notify(const catalog::Catalog& catalog, const catalog::Pipe& pipe, const Run& run, const Error& error) const;
  void report(const catalog::Pipe& pipe, Run& run, const PipeProgress& progress);
  Duration report_failure(const catalog::Catalog& catalog, const catalog::Pipe& pipe, Run& run, const Error& error);

  const execution::Services& services_;
  LoadIndex index_;
  mutable std::mutex mutex_;
  std::map<ObjectId, RunRef> runs_;
  std::map<ObjectId, std::jthread> threads_;
};

}  // namespace firn::ingest
