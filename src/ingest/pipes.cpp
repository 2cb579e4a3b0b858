#include "ingest/pipes.h"

#include <fmt/format.h>

#include <algorithm>
#include <system_error>
#include <tuple>
#include <utility>

#include "ingest/pipe_definition.h"
#include "tasks/job_notices.h"
#include "tasks/tasks.h"

namespace firn::ingest {
namespace {

constexpr Duration kPollInterval = std::chrono::seconds(1);
constexpr Duration kLongestBackOff = std::chrono::seconds(30);
/// The wait after a listing is at least this many times its length, so that a huge stage takes a small share of the
/// time.
constexpr int kWaitPerListing = 10;

bool is_active(const catalog::Pipe* pipe, bool may_have_queue) {
  return pipe != nullptr && !pipe->is_new_clone && (pipe->auto_ingest || may_have_queue);
}

bool has_queued_files(const storage::PipeFiles& files) {
  return std::ranges::any_of(files,
                             [](const auto& file) { return file.second.state == storage::PipeFile::State::Queued; });
}

std::string subject_of(const catalog::Catalog& catalog, const catalog::Pipe& pipe) {
  return "Pipe " + catalog.qualified_name(pipe);
}

/// Returns a lock that is not held if the wait is cancelled.
std::unique_lock<std::timed_mutex> take_turn(std::timed_mutex& turn, const Watch& watch) {
  std::unique_lock lock(turn, std::defer_lock);
  while (!watch.stop.stop_requested() && !lock.try_lock_for(std::chrono::milliseconds(20))) {
  }
  return lock;
}

}  // namespace

Pipes::RunRef Pipes::run_of(ObjectId pipe) {
  const std::scoped_lock lock(mutex_);
  RunRef& run = runs_[pipe];
  if (!run) run = std::make_shared<Run>();
  return run;
}

PipeStatus Pipes::status_of(ObjectId pipe) const {
  const std::scoped_lock lock(mutex_);
  const auto found = runs_.find(pipe);
  return found == runs_.end() ? PipeStatus{} : found->second->status;
}

std::vector<std::pair<ObjectId, Pipes::RunRef>> Pipes::claim_due() {
  const catalog::CatalogRef catalog = services_.store.catalog();
  const Instant now = services_.store.now();
  index_.forget_dropped(*catalog);
  for (const catalog::Pipe* pipe : catalog->all<catalog::Pipe>()) run_of(pipe->id);
  std::vector<std::pair<ObjectId, RunRef>> due;
  std::vector<std::jthread> ended;
  // Declared after the threads, so that it is released before they are joined.
  const std::scoped_lock lock(mutex_);
  for (auto entry = runs_.begin(); entry != runs_.end();) {
    const auto& [id, run] = *entry;
    const auto* pipe = catalog->get<catalog::Pipe>(id);
    // REFRESH may have made the entry for a pipe that is newer than `catalog`, and then shares it.
    if (pipe == nullptr && run.use_count() == 1 && services_.store.catalog()->get<catalog::Pipe>(id) == nullptr) {
      services_.jobs.forget(id);
      if (auto thread = threads_.extract(id)) ended.push_back(std::move(thread.mapped()));
      entry = runs_.erase(entry);
      continue;
    }
    if (pipe == nullptr && threads_.contains(id)) threads_.at(id).request_stop();
    if (is_active(pipe, run->may_have_queue) && run->next <= now && !std::exchange(run->is_running, true))
      due.emplace_back(id, run);
    ++entry;
  }
  return due;
}

std::optional<Instant> Pipes::next_due(const std::vector<std::pair<ObjectId, RunRef>>& polled) const {
  const catalog::CatalogRef catalog = services_.store.catalog();
  const std::scoped_lock lock(mutex_);
  std::optional<Instant> next;
  for (const auto& [id, run] : runs_) {
    if (run->is_running || !is_active(catalog->get<catalog::Pipe>(id), run->may_have_queue)) continue;
    if (run->is_settled && std::ranges::count(polled, id, &std::pair<ObjectId, RunRef>::first) > 0) continue;
    next = std::min(run->next, next.value_or(Instant::max()));
  }
  return next;
}

std::optional<Instant> Pipes::start_due(const std::function<void()>& on_end) {
  for (const auto& claimed : claim_due()) {
    try {
      std::jthread thread([this, claimed, on_end](const std::stop_token& stop) {
        run_claimed(claimed.first, *claimed.second, {stop});
        on_end();
      });
      const std::scoped_lock lock(mutex_);
      threads_[claimed.first].swap(thread);
    } catch (const std::system_error&) {
      // Without a thread, the pipe is still due at the next check.
      const std::scoped_lock lock(mutex_);
      claimed.second->is_running = false;
      claimed.second->next = services_.store.now() + kPollInterval;
    }
  }
  return next_due({});
}

// A manual clock may pass over years. A pipe with nothing to do asks for no step of its own, and polls at the others.
std::optional<Instant> Pipes::run_due(const Watch& watch) {
  const auto due = claim_due();
  for (const auto& [id, run] : due) run_claimed(id, *run, {watch.stop});
  return next_due(due);
}

void Pipes::stop() {
  std::map<ObjectId, std::jthread> threads;
  const std::scoped_lock lock(mutex_);
  threads.swap(threads_);
  for (auto& [id, thread] : threads) thread.request_stop();
}

void Pipes::run_claimed(ObjectId id, Run& run, const Watch& watch) {
  if (const auto turn = take_turn(run.turn, watch)) poll(id, run, watch);
  const std::scoped_lock lock(mutex_);
  run.is_running = false;
}

std::vector<std::string> Pipes::refresh(ObjectId pipe, const std::string& prefix, std::optional<Instant> modified_after,
                                        bool loads_now, const Watch& watch) {
  const RunRef run = run_of(pipe);
  const auto turn = take_turn(run->turn, watch);
  const catalog::CatalogRef catalog = services_.store.catalog();
  const auto* found = catalog->get<catalog::Pipe>(pipe);
  if (!turn || found == nullptr) throw cancelled_error();
  recall(pipe, *run);
  std::vector<std::string> queued =
      PipePoll(services_, *catalog, *found, run->memory, index_, watch).queue(prefix, modified_after);
  report(*found, *run, {});
  if (const std::scoped_lock lock(mutex_); !queued.empty()) run->may_have_queue = true;
  if (loads_now && !queued.empty()) poll(pipe, *run, watch);
  if (watch.stop.stop_requested()) throw cancelled_error();
  return queued;
}

void Pipes::poll(ObjectId id, Run& run, const Watch& watch) {
  const catalog::CatalogRef catalog = services_.store.catalog();
  const auto* pipe = catalog->get<catalog::Pipe>(id);
  if (pipe == nullptr) return;
  Duration wait = kPollInterval;
  try {
    wait = look_and_load(*catalog, *pipe, run, watch);
  } catch (const Error& error) {
    // These two only put the load off: a file or the pipe has changed, or another statement has the table.
    if (error.code() != errc::kCancelled && error.code() != errc::kLockConflict)
      wait = report_failure(*catalog, *pipe, run, error);
  } catch (const std::exception& failure) {
    wait = report_failure(*catalog, *pipe, run, internal_error(failure.what()));
  }
  const std::scoped_lock lock(mutex_);
  run.next = services_.store.now() + wait;
}

Duration Pipes::look_and_load(const catalog::Catalog& catalog, const catalog::Pipe& pipe, Run& run,
                              const Watch& watch) {
  storage::Store& store = services_.store;
  recall(pipe.id, run);
  Duration listing{};
  if (pipe.auto_ingest || has_queued_files(*run.memory.files)) {
    PipePoll poll(services_, catalog, pipe, run.memory, index_, watch);
    services_.jobs.update(pipe.id, [&](tasks::JobStatus& status) { status.tables = {poll.table()}; });
    const Instant start = store.now();
    poll.look();
    listing = store.now() - start;
    std::unique_lock lock(mutex_);
    run.status.last_listed = start;
    lock.unlock();
    report(pipe, run, {});
    while (const std::optional<PipeProgress> progress = pipe.paused ? std::nullopt : poll.load_next())
      report(pipe, run, *progress);
  }
  services_.jobs.note_success(pipe.id, subject_of(catalog, pipe));
  const std::scoped_lock lock(mutex_);
  run.failures = 0;
  run.status.error.reset();
  run.may_have_queue = !run.memory.waiting.empty();
  run.is_settled = pipe.paused || run.memory.waiting.empty();
  return std::max(kPollInterval, listing * kWaitPerListing);
}

void Pipes::recall(ObjectId pipe, Run& run) {
  if (run.memory.files) return;
  const storage::PipeFiles& files = run.memory.files.emplace(storage::files_of_pipe(services_.store.engine(), pipe));
  const auto latest = std::ranges::max_element(files, {}, [](const auto& entry) {
    const storage::PipeFile& file = entry.second;
    return std::tuple(file.state != storage::PipeFile::State::Queued, file.time, file.place);
  });
  if (latest == files.end() || latest->second.state != storage::PipeFile::State::Failed) return;
  const std::scoped_lock lock(mutex_);
  run.status.rejecting_since = latest->second.time;
}

void Pipes::notify(const catalog::Catalog& catalog, const catalog::Pipe& pipe, const Run& run,
                   const Error& error) const {
  if (pipe.error_integration.empty()) return;
  const tasks::PipeFailure failure{PipeCopy(pipe).table_name(catalog, pipe), run.memory.location, "", error.what()};
  services_.tasks.notifier().send_for(pipe.owner,
                                      tasks::pipe_failure_notice(catalog, pipe, failure, services_.store.now()));
}

void Pipes::report(const catalog::Pipe& pipe, Run& run, const PipeProgress& progress) {
  const auto& waiting = run.memory.waiting;
  const auto oldest = std::ranges::min_element(waiting, {}, [](const auto& entry) { return entry.second.since; });
  const std::optional<Instant> since = waiting.empty() ? std::nullopt : std::optional(oldest->second.since);
  services_.jobs.update(pipe.id, [&](tasks::JobStatus& status) {
    status.rows += progress.rows;
    status.rejected += progress.rejected;
    status.behind_since = since;
  });
  for (const std::string& fault : progress.faults)
    services_.jobs.notice(fmt::format("{}: {}", subject_of(*services_.store.catalog(), pipe), fault));
  const std::scoped_lock lock(mutex_);
  run.status.pending_files = std::ssize(waiting);
  run.status.oldest_pending_time = since;
  run.status.oldest_pending_file = since ? std::optional(oldest->second.name) : std::nullopt;
  if (progress.ends_in_rejection == false) run.status.rejecting_since.reset();
  if (progress.ends_in_rejection == true && (progress.last_file || !run.status.rejecting_since))
    run.status.rejecting_since = services_.store.now();
  if (!progress.last_file) return;
  run.status.last_file = progress.last_file;
  run.status.last_ingested = services_.store.now();
}

Duration Pipes::report_failure(const catalog::Catalog& catalog, const catalog::Pipe& pipe, Run& run,
                               const Error& error) {
  constexpr int kMostDoublings = 5;
  const Instant now = services_.store.now();
  std::unique_lock lock(mutex_);
  const bool is_news = !run.status.error || std::string_view(run.status.error->what()) != error.what();
  run.status.error = error;
  run.status.last_error_time = now;
  run.is_settled = true;
  // Files may have come at any time since the stage was last listed.
  const Instant unseen = run.status.last_listed.value_or(now);
  const Duration wait = std::min(kLongestBackOff, kPollInterval * (1 << std::min(run.failures++, kMostDoublings)));
  lock.unlock();
  // A paused pipe lists its stage only to count the files that wait.
  if (pipe.paused) return wait;
  services_.jobs.update(pipe.id,
                        [&](tasks::JobStatus& status) { status.behind_since = status.behind_since.value_or(unseen); });
  services_.jobs.note_failure(pipe.id, subject_of(catalog, pipe),
                              tasks::public_message(error.code().number, error.what()), false, now);
  if (is_news) notify(catalog, pipe, run, error);
  return wait;
}

}  // namespace firn::ingest
