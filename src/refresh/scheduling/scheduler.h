#pragma once

#include <condition_variable>
#include <thread>

#include "refresh/graph_keeper.h"
#include "refresh/scheduling/runner.h"
#include "refresh/scheduling/scheduled_tasks.h"

namespace firn::refresh {

/// Gives refreshes their timestamps and hands them to the runner: those that fall due, and those that are asked for.
/// It starts the tasks that fall due too.
/// Safe to call from any thread.
class Scheduler {
 public:
  /// Fills a wave, given its instant and the graph as of then.
  using WaveMaker = std::function<void(Wave&, const storage::ReadPoint&, const GraphRef&)>;

  Scheduler(storage::Store& store, Journal& journal, GraphKeeper& graphs, Warehouses& warehouses,
            ScheduledTasks& tasks);

  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  /// Starts refreshing as the clock runs.
  void start();
  /// Stops the timer, and the tasks that it started. A task may still ask for a refresh until this returns.
  void stop();
  /// Makes the timer check again what is due.
  void wake();
  /// Starts a wave for the tables with a short lag that read any of these, without waiting for their next tick.
  void note_commit(const storage::PendingChanges& changes);

  /// Runs a wave at a new timestamp, and waits for it.
  WaveRef run_now(const WaveMaker& make, const Watch& watch);
  /// Moves a manual clock to `target`, stopping at each tick until its refreshes, and then its tasks, are done.
  void advance_to(Instant target, const Watch& watch);

  [[nodiscard]] const Runner& runner() const { return runner_; }

 private:
  struct Recent {
    Instant last_attempt;
    Duration latency{}, last_latency{};
    bool has_new_input = false;
    /// How many scheduled refreshes have failed in a row, and when the last one ended.
    int failures = 0;
    Instant failed_at;
    /// The catalog of the last refresh that was submitted.
    std::weak_ptr<const catalog::Catalog> submitted_in;
  };
  struct Tick {
    WaveRef wave;
    std::optional<Instant> next;
  };

  Tick run_due();
  bool backs_off(const Graph& graph, ObjectId table, const Recent& last);
  void watch_inputs(const GraphRef& graph);
  bool repeat_no_data(const std::vector<NodeRef>& nodes, Instant time);
  WaveRef submit(std::optional<Instant> tick, const WaveMaker& make);
  Recent& recent(const Node& node);
  void note_end(const RefreshRecord& record, int failures);
  void keep_time(const std::stop_token& stop);

  storage::Store& store_;
  Journal& journal_;
  GraphKeeper& graphs_;
  ScheduledTasks& tasks_;

  /// This is held from taking a timestamp until its wave is submitted, which keeps each table's refreshes in order.
  std::mutex submit_mutex_;
  Instant last_timestamp_;
  /// When this scheduler started. An earlier NO_DATA refresh is never repeated unchecked, since the process that made
  /// it may have had other options or plans.
  Instant started_;

  std::mutex mutex_;
  std::map<ObjectId, Recent> recent_;
  /// For each table, those with a short lag that read it, directly or not. Only the timer fills it, from
  /// `watched_graph_`.
  std::multimap<ObjectId, ObjectId> prompt_readers_;
  GraphRef watched_graph_;
  std::condition_variable_any woken_;
  bool wake_pending_ = false;
  std::atomic<bool> wake_when_idle_{false};

  Runner runner_;
  std::jthread timer_;
};

}  // namespace firn::refresh
