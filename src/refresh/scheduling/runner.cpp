#include "refresh/scheduling/runner.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/time_limit.h"
#include "base/uuid.h"
#include "refresh/explain/disclosure.h"

namespace firn::refresh {
namespace {

using Stopwatch = std::chrono::steady_clock;

const catalog::Warehouse& warehouse_of(const Job& job, const catalog::Catalog& catalog) {
  return warehouse_for(*job.request.node, catalog, job.refresher && job.refresher->initializes());
}

bool has_failed(const Job* job) { return job->record.state != RefreshState::Succeeded; }

}  // namespace

void Wave::add(Request request, RefreshTrigger trigger) {
  Job& job = jobs.emplace_back();
  const Node& node = *request.node;
  job.wave = this;
  job.record = {
      .table = node.table.id,
      .name = node.name,
      .query_id = random_uuid(),
      .trigger = trigger,
      .state = RefreshState::Scheduled,
      .data_timestamp = request.read_point.time,
      .target_lag = request.create ? node.table.dynamic().target_lag : request.graph->target_lag(node.table.id)};
  job.shown = job.record;
  for (const ObjectId input : node.upstream) job.upstream.emplace_back(by_table_.at(input))->followers.push_back(&job);
  for (Job* input : job.upstream) input->request.is_followed = true;
  job.waits_for = job.upstream.size();
  by_table_[node.table.id] = &job;
  job.request = std::move(request);
  ++unfinished;
}

Runner::Runner(storage::Store& store, Journal& journal, Warehouses& warehouses, Hooks hooks)
    : store_(store), journal_(journal), warehouses_(warehouses), hooks_(std::move(hooks)) {
  workers_.emplace_back([this] { run_worker(); });
}

Runner::~Runner() {
  std::unique_lock lock(mutex_);
  for (const auto& [address, wave] : waves_) wave->stop.request_stop();
  wave_changed_.wait(lock, [&] { return waves_.empty(); });
  closing_ = true;
  job_ready_.notify_all();
}

void Runner::make_ready(Job& job) {
  ready_.push_back(&job);
  job_ready_.notify_one();
}

void Runner::wake_next_in_queue(ObjectId warehouse) {
  std::deque<Job*>& queue = by_warehouse_[warehouse];
  if (queue.empty()) return;
  make_ready(*queue.front());
  queue.pop_front();
}

void Runner::submit(const WaveRef& wave) {
  const std::scoped_lock lock(mutex_);
  if (wave->jobs.empty()) return;
  waves_[wave.get()] = wave;
  for (Job& job : wave->jobs) {
    std::deque<Job*>& queue = by_table_[job.record.table];
    if (!queue.empty()) {
      queue.back()->followers.push_back(&job);
      ++job.waits_for;
    }
    queue.push_back(&job);
    if (job.waits_for == 0) make_ready(job);
  }
}

void Runner::wait(const WaveRef& wave, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (wave_changed_.wait(lock, stop, [&] { return wave->unfinished == 0; })) return;
  wave->stop.request_stop();
  wave_changed_.wait(lock, [&] { return wave->running == 0; });
  if (wave->unfinished > 0 || std::ranges::any_of(wave->jobs, [](const Job& job) { return has_failed(&job); }))
    throw cancelled_error();
}

void Runner::run_worker() {
  std::unique_lock lock(mutex_);
  while (true) {
    job_ready_.wait(lock, [&] { return closing_ || !ready_.empty(); });
    if (closing_) return;
    Job& job = *ready_.front();
    ready_.pop_front();
    WaveRef wave = waves_.at(job.wave);
    ++wave->running;
    lock.unlock();
    const bool ended = advance(job);
    if (ended && !job.request.is_followed) sync_wave();
    lock.lock();
    --wave->running;
    if (ended) finish(job);
    if (wave->unfinished == 0 || wave->stop.stop_requested()) wave_changed_.notify_all();
    const bool idle = ended && !by_table_.contains(job.record.table);
    lock.unlock();
    wave.reset();
    if (idle) hooks_.on_idle();
    lock.lock();
  }
}

// The last refresh of a chain may have had nothing to commit.
void Runner::sync_wave() {
  try {
    store_.engine().sync();
  } catch (const Error&) {
    return;  // The next statement tries again before it answers, and reports the failure.
  }
}

bool Runner::advance(Job& job) {
  try {
    if (job.wave->stop.stop_requested()) throw cancelled_error();
    if (!job.refresher) start(job);
    if (const auto failed = std::ranges::find_if(job.upstream, has_failed); failed != job.upstream.end()) {
      end_with_error(job, RefreshState::UpstreamFailed, (*failed)->error.value_or(cancelled_error()));
      return true;
    }
    if (!job.refresher) {
      job.request.graph = hooks_.graph_for(job);
      if (NodeRef node = job.request.graph->find(job.record.table)) job.request.node = std::move(node);
      warehouse_of(job, *job.request.read_point.catalog);
      job.refresher = decide_refresh(store_, journal_, job.request, job.record);
    }
    if (!job.refresher->needs_warehouse()) {
      job.refresher->run({});
    } else if (!run_in_warehouse(job)) {
      return false;
    }
    hooks_.on_end(job.record, 0);
  } catch (const Error& error) {
    end_with_error(job, error.code() == errc::kCancelled ? RefreshState::Cancelled : RefreshState::Failed, error);
  } catch (const std::bad_alloc&) {
    end_with_error(job, RefreshState::Failed, {errc::kResource, "The refresh ran out of memory."});
  } catch (const std::exception& fault) {
    end_with_error(job, RefreshState::Failed, internal_error(fault.what()));
  }
  return true;
}

void Runner::start(Job& job) {
  RefreshRecord& record = job.record;
  record.start = store_.now();
  record.graph_valid_from = job.request.create ? job.request.node->table.created_on : journal_.span_start(record.table);
  if (const ProgressRef progress = journal_.progress(record.table))
    record.previous_data_timestamp = progress->data_timestamp;
  const auto last = std::ranges::max_element(job.upstream, {}, [](const Job* input) { return input->record.end; });
  if (last != job.upstream.end() && !is_concealed(*job.request.node, (*last)->record.table))
    record.last_dependency = (*last)->record.name.qualified;
}

bool Runner::run_in_warehouse(Job& job) {
  const catalog::CatalogRef catalog = store_.catalog();
  const catalog::Warehouse& warehouse = warehouse_of(job, *catalog);
  {
    const std::scoped_lock lock(mutex_);
    const bool is_first_try = !job.queued_since;
    if (is_first_try) job.queued_since = Stopwatch::now();
    // If the name now means another warehouse, the next job in the old warehouse's queue is woken in this one's place.
    if (const ObjectId old = std::exchange(job.warehouse, warehouse.id); old != warehouse.id) wake_next_in_queue(old);
    if (!warehouses_.try_acquire(warehouse, store_.now())) {
      std::deque<Job*>& queue = by_warehouse_[warehouse.id];
      queue.insert(is_first_try ? queue.end() : queue.begin(), &job);
      return false;
    }
    job.record.queued = std::chrono::duration_cast<Duration>(Stopwatch::now() - *job.queued_since);
    job.record.warehouse = warehouse.name;
    job.record.start = store_.now();
    job.record.state = RefreshState::Executing;
    job.shown = job.record;
    if (++occupied_ == workers_.size()) workers_.emplace_back([this] { run_worker(); });
    // The concurrency limit may have been raised, so the next job in the queue tries too.
    wake_next_in_queue(warehouse.id);
    if (!ready_.empty()) job_ready_.notify_one();
  }
  const auto leave = [&](const void* /*slot*/) {
    const std::scoped_lock lock(mutex_);
    --occupied_;
    warehouses_.release(warehouse.id, store_.now());
  };
  const std::unique_ptr<const void, decltype(leave)> slot(this, leave);
  if (!job.request.create) journal_.note_start(job.record);
  with_time_limit(warehouse.statement_timeout_seconds,
                  {job.wave->stop.get_token(), job.wave->progress, job.record.query_id},
                  [&](const Watch& watch) { job.refresher->run(watch); });
  return true;
}

void Runner::end_with_error(Job& job, RefreshState state, const Error& cause) {
  RefreshRecord& record = job.record;
  const Error error = job.request.node->bound.redaction.apply(cause);
  job.error = error;
  record.state = state;
  record.end = store_.now();
  record.rows_inserted = record.rows_deleted = 0;
  if (record.start && !record.warehouse.empty()) record.execution = *record.end - *record.start;
  if (state == RefreshState::UpstreamFailed) {
    record.message = "Skipped refreshing because an input dynamic table failed.";
  } else {
    record.error_number = error.code().number;
    record.message = error.what();
  }
  // A table whose creation fails never existed, so it gets no history.
  if (!job.request.create) hooks_.on_end(record, journal_.add(record, nullptr, false));
}

void Runner::finish(Job& job) {
  job.refresher.reset();
  wake_next_in_queue(job.warehouse);
  std::deque<Job*>& queue = by_table_[job.record.table];
  queue.pop_front();
  if (queue.empty()) by_table_.erase(job.record.table);
  for (Job* follower : job.followers) {
    // No worker is woken: this one takes it next, and wakes another if it enters a warehouse.
    if (--follower->waits_for == 0) ready_.push_back(follower);
  }
  if (--job.wave->unfinished == 0) waves_.erase(job.wave);
}

std::set<ObjectId> Runner::busy_tables() const {
  const std::scoped_lock lock(mutex_);
  std::set<ObjectId> tables;
  for (const auto& [table, queue] : by_table_) tables.insert(table);
  return tables;
}

std::vector<RefreshRecord> Runner::unfinished() const {
  const std::scoped_lock lock(mutex_);
  std::vector<RefreshRecord> records;
  for (const auto& [table, queue] : by_table_) {
    for (const Job* job : queue) records.push_back(job->shown);
  }
  return records;
}

std::string Runner::executing(ObjectId table) const {
  const std::scoped_lock lock(mutex_);
  const auto queue = by_table_.find(table);
  if (queue == by_table_.end()) return {};
  const RefreshRecord& first = queue->second.front()->shown;
  return first.state == RefreshState::Executing ? first.query_id : "";
}

int Runner::queued_for(ObjectId warehouse) const {
  const std::scoped_lock lock(mutex_);
  const auto queue = by_warehouse_.find(warehouse);
  return queue == by_warehouse_.end() ? 0 : static_cast<int>(queue->second.size());
}

}  // namespace firn::refresh
