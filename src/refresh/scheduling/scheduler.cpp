#include "refresh/scheduling/scheduler.h"

#include <algorithm>
#include <utility>

#include "base/uuid.h"
#include "refresh/scheduling/schedule.h"

namespace firn::refresh {
namespace {

constexpr int kFailuresToSuspend = 5;
/// A table with a shorter lag than this is refreshed after a commit, as well as at its ticks.
constexpr Duration kShortLag = std::chrono::seconds(1);
/// A system clock that is set forward is noticed within this time.
constexpr std::chrono::seconds kLongestSleep{1};

}  // namespace

Scheduler::Scheduler(storage::Store& store, Journal& journal, GraphKeeper& graphs, Warehouses& warehouses,
                     ScheduledTasks& tasks)
    : store_(store),
      journal_(journal),
      graphs_(graphs),
      tasks_(tasks),
      last_timestamp_(store.now()),
      started_(last_timestamp_),
      runner_(store, journal, warehouses,
              {.graph_for =
                   [this](const Job& job) {
                     return graphs_.with_current_columns(job.request.graph, job.request.node->upstream);
                   },
               .on_end = [this](const RefreshRecord& record, int failures) { note_end(record, failures); },
               .on_idle =
                   [this] {
                     if (wake_when_idle_) wake();
                   }}) {}

void Scheduler::start() {
  timer_ = store_.clock().start_timer([this](const std::stop_token& stop) { keep_time(stop); });
}

void Scheduler::stop() {
  timer_ = {};
  tasks_.stop();
}

void Scheduler::wake() {
  const std::scoped_lock lock(mutex_);
  wake_pending_ = true;
  woken_.notify_one();
}

void Scheduler::note_commit(const storage::PendingChanges& changes) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [table, change] : changes) {
    for (auto [reader, end] = prompt_readers_.equal_range(table); reader != end; ++reader) {
      const auto found = recent_.find(reader->second);
      if (found == recent_.end() || std::exchange(found->second.has_new_input, true)) continue;
      wake_pending_ = true;
      woken_.notify_one();
    }
  }
}

void Scheduler::watch_inputs(const GraphRef& graph) {
  if (std::exchange(watched_graph_, graph) == graph) return;
  std::multimap<ObjectId, ObjectId> readers;
  for (const NodeRef& node : graph->nodes()) {
    if (node->table.dynamic().target_lag.value_or(kShortLag) >= kShortLag ||
        !store_.optimizations().has(Optimization::CommitWaves))
      continue;
    for (const NodeRef& each : graph->closure({node->table.id})) {
      for (const Input& input : each->compiled ? each->compiled->inputs : std::vector<Input>()) {
        if (!each->upstream.contains(input.table)) readers.emplace(input.table, node->table.id);
      }
    }
  }
  const std::scoped_lock lock(mutex_);
  prompt_readers_ = std::move(readers);
}

void Scheduler::keep_time(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    Instant next = Instant::max();
    try {
      watch_inputs(graphs_.current());
      next = run_due().next.value_or(next);
      next = std::min(next, tasks_.start_due([this] { wake(); }).value_or(next));
    } catch (const std::exception&) {
      // After a failure such as a lack of memory, whatever was due is still due at the next check.
      next = Instant::max();
    }
    const Duration sleep = std::min<Duration>(next - store_.now(), kLongestSleep);
    std::unique_lock lock(mutex_);
    woken_.wait_for(lock, stop, sleep, [&] { return std::exchange(wake_pending_, false); });
  }
}

void Scheduler::advance_to(Instant target, const Watch& watch) {
  const Instant start = store_.now();
  for (Instant now = start; now <= target;) {
    if (watch.stop.stop_requested()) throw cancelled_error();
    store_.clock().advance_to(now);
    const Tick tick = run_due();
    if (tick.wave) runner_.wait(tick.wave, watch.stop);
    if (watch.progress && target > start) watch.progress(std::chrono::duration<double>(now - start) / (target - start));
    const Instant next_task = tasks_.run_due(watch).value_or(Instant::max());
    now = std::min(tick.next.value_or(Instant::max()), std::max(next_task, now));
  }
  store_.clock().advance_to(target);
}

Scheduler::Recent& Scheduler::recent(const Node& node) {
  const auto [found, is_new] = recent_.try_emplace(node.table.id);
  if (is_new) {
    const ProgressRef progress = journal_.progress(node.table.id);
    found->second.last_attempt = progress ? progress->data_timestamp : node.table.created_on;
  }
  return found->second;
}

bool Scheduler::backs_off(const Graph& graph, ObjectId table, const Recent& last) {
  if (last.failures == 0 || !recovers_unaided(graph.target_lag(table))) return false;
  const auto has_new_rows = [&](const NodeRef& node) {
    return node->compiled && std::ranges::any_of(node->compiled->inputs, [&](const Input& input) {
             return !node->upstream.contains(input.table) &&
                    store_.ledger().version_after(input.table, last.last_attempt);
           });
  };
  const bool has_changed =
      last.submitted_in.lock() != graph.catalog() || std::ranges::any_of(graph.closure({table}), has_new_rows);
  return store_.now() < last.failed_at + back_off_for(graph.target_lag(table).value(), last.failures, has_changed);
}

Scheduler::Tick Scheduler::run_due() {
  const GraphRef graph = graphs_.current();
  // The flag is set first, so that a refresh which ends during this check is not missed.
  wake_when_idle_ = true;
  const std::set<ObjectId> busy = runner_.busy_tables();
  std::vector<Schedulable> tables;
  {
    const std::scoped_lock lock(mutex_);
    if (recent_.size() > 2 * graph->nodes().size()) {
      std::erase_if(recent_, [&](const auto& entry) { return !graph->find(entry.first); });
    }
    for (const NodeRef& node : graph->nodes()) {
      const catalog::DynamicSettings& settings = node->table.dynamic();
      const Recent& last = recent(*node);
      Schedulable& table = tables.emplace_back(Schedulable{settings.target_lag,
                                                           settings.suspended != catalog::SuspendReason::None,
                                                           {},
                                                           last.last_attempt,
                                                           last.latency,
                                                           busy.contains(node->table.id),
                                                           last.has_new_input,
                                                           backs_off(*graph, node->table.id, last),
                                                           last.last_latency});
      for (const ObjectId input : node->upstream) table.upstream.push_back(graph->position_of(input));
    }
  }
  const Decision decision = decide(tables, store_.now());
  wake_when_idle_ = decision.passed_over;
  if (decision.due.empty()) return {nullptr, decision.next};
  // A new timestamp has every commit so far. One that comes after the flag is cleared sets it again.
  if (const std::scoped_lock lock(mutex_); !decision.tick) {
    for (const std::size_t position : decision.due) recent(*graph->nodes()[position]).has_new_input = false;
  }

  const auto make = [&](Wave& wave, const storage::ReadPoint& read_point, const GraphRef& then) {
    // If the catalog has just changed, so may what is due; the change wakes the timer again.
    if (then->catalog() != graph->catalog()) return;
    std::set<ObjectId> due;
    for (const std::size_t position : decision.due) due.insert(graph->nodes()[position]->table.id);
    const std::vector<NodeRef> nodes = then->closure(due);
    if (repeat_no_data(nodes, read_point.time)) return;
    for (const NodeRef& node : nodes) wave.add({then, node, read_point}, RefreshTrigger::Scheduled);
  };
  return {submit(decision.tick, make), decision.next};
}

// While nothing at all is committed, a table that found no data and reads no clock finds none again.
bool Scheduler::repeat_no_data(const std::vector<NodeRef>& nodes, Instant time) {
  if (!runner_.busy_tables().empty()) return false;
  const Instant last_commit = store_.ledger().last_commit();
  std::vector<RefreshRecord> records;
  records.reserve(nodes.size());
  for (const NodeRef& node : nodes) {
    std::optional<RefreshRecord> last = journal_.last_refresh(node->table.id);
    if (!last || last->data_timestamp < std::max(last_commit, started_) || last->action != RefreshAction::NoData ||
        last->state != RefreshState::Succeeded || last->trigger != RefreshTrigger::Scheduled ||
        !node->plan().clock_readings.empty() || !node->plan().audit.empty()) {
      return false;
    }
    records.push_back(*std::move(last));
  }
  for (RefreshRecord& record : records) {
    auto progress = std::make_shared<Progress>(*journal_.progress(record.table));
    record.query_id = random_uuid();
    record.previous_data_timestamp = std::exchange(record.data_timestamp, time);
    record.start = record.end = store_.now();
    record.compilation = {};
    progress->data_timestamp = time;
    journal_.add(record, progress, false);
  }
  const std::scoped_lock lock(mutex_);
  for (const NodeRef& node : nodes) recent(*node).last_attempt = time;
  return true;
}

WaveRef Scheduler::submit(std::optional<Instant> tick, const WaveMaker& make) {
  const std::scoped_lock ordered(submit_mutex_);
  const storage::ReadPoint read_point = store_.take_timestamp(tick > last_timestamp_ ? tick : std::nullopt);
  last_timestamp_ = read_point.time;
  auto wave = std::make_shared<Wave>();
  make(*wave, read_point, graphs_.of(read_point.catalog));
  {
    const std::scoped_lock lock(mutex_);
    for (const Job& job : wave->jobs) {
      Recent& last = recent(*job.request.node);
      last.last_attempt = read_point.time;
      last.submitted_in = read_point.catalog;
    }
  }
  runner_.submit(wave);
  return wave;
}

WaveRef Scheduler::run_now(const WaveMaker& make, const Watch& watch) {
  WaveRef wave = submit(std::nullopt, [&](Wave& empty, const storage::ReadPoint& read_point, const GraphRef& graph) {
    empty.progress = watch.progress;
    make(empty, read_point, graph);
  });
  runner_.wait(wave, watch.stop);
  return wave;
}

void Scheduler::note_end(const RefreshRecord& record, int failures) {
  const bool typical = record.action == RefreshAction::Incremental || record.action == RefreshAction::Full ||
                       record.action == RefreshAction::CustomIncremental;
  const bool failed = record.state == RefreshState::Failed && record.trigger == RefreshTrigger::Scheduled;
  if (const std::scoped_lock lock(mutex_); recent_.contains(record.table)) {
    Recent& last = recent_.at(record.table);
    // The latency is the worst recent one, and decays by an eighth with each refresh.
    if (typical && record.end && record.previous_data_timestamp)
      last.last_latency = *record.end - record.data_timestamp;
    last.latency = std::max(last.last_latency, last.latency - (last.latency / 8));
    if (record.state == RefreshState::Succeeded) last.failures = 0;
    if (failed) {
      ++last.failures;
      last.failed_at = store_.now();
    }
  }
  if (!failed || failures < kFailuresToSuspend || recovers_unaided(record.target_lag)) return;
  try {
    graphs_.set_suspension(record.table, catalog::SuspendReason::Errors);
  } catch (const Error&) {
    // The store cannot commit. The count stands, so the next failure tries again.
    return;
  }
}

}  // namespace firn::refresh
