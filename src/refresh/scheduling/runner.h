#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "refresh/refresh.h"
#include "refresh/scheduling/warehouses.h"

// The worker threads that run refreshes, in dependency order.
namespace firn::refresh {

struct Wave;

/// One table's refresh in a wave. Only the runner may touch its fields until the wave has ended.
struct Job {
  Wave* wave = nullptr;
  Request request;
  RefreshRecord record;
  std::optional<Error> error;

  std::vector<Job*> upstream;
  /// The jobs that wait for this one: those downstream of it, and the same table's next.
  std::vector<Job*> followers;
  std::size_t waits_for = 0;
  std::unique_ptr<Refresh> refresher;
  /// The warehouse in which the job has asked for a slot, and since when.
  ObjectId warehouse{};
  std::optional<std::chrono::steady_clock::time_point> queued_since;
  /// A copy of the record that other threads may read while a worker fills in the real one.
  RefreshRecord shown;
};

/// A wave is the refreshes of several tables at one data timestamp.
struct Wave {
  /// Upstream tables come first.
  std::deque<Job> jobs;
  std::stop_source stop;
  std::function<void(double)> progress;
  std::size_t unfinished = 0;
  std::size_t running = 0;

  /// Adds a table whose upstream tables have all been added.
  void add(Request request, RefreshTrigger trigger);
  [[nodiscard]] const Job& job_of(ObjectId table) const { return *by_table_.at(table); }

 private:
  std::map<ObjectId, Job*> by_table_;
};
using WaveRef = std::shared_ptr<Wave>;

/// Runs waves. A table's refreshes run one at a time in the order given, each after its upstream tables', and as many
/// at once as their warehouses allow. Safe to call from any thread.
class Runner {
 public:
  struct Hooks {
    /// Returns the graph that a job should use, which differs from its wave's if an upstream table has changed its
    /// columns.
    std::function<GraphRef(const Job&)> graph_for;
    /// This is called as a job ends, before any job that waits for it starts. `failures` counts those in a row.
    std::function<void(const RefreshRecord&, int failures)> on_end;
    /// This is called when a table has no refresh left.
    std::function<void()> on_idle;
  };

  Runner(storage::Store& store, Journal& journal, Warehouses& warehouses, Hooks hooks);
  /// Cancels everything, and waits.
  ~Runner();
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  /// Waves must come in the order of their timestamps.
  void submit(const WaveRef& wave);
  /// Waits for the wave's end. If `stop` cancels it first, throws once nothing of it is running.
  void wait(const WaveRef& wave, const std::stop_token& stop);

  [[nodiscard]] std::set<ObjectId> busy_tables() const;
  /// Returns the refreshes that are waiting or running.
  [[nodiscard]] std::vector<RefreshRecord> unfinished() const;
  /// Returns the query id of the refresh that the table is running, or an empty string.
  [[nodiscard]] std::string executing(ObjectId table) const;
  [[nodiscard]] int queued_for(ObjectId warehouse) const;

 private:
  void run_worker();
  /// Runs a job as far as it can go. Returns false if the job has been left in its warehouse's queue.
  bool advance(Job& job);
  void sync_wave();
  void start(Job& job);
  bool run_in_warehouse(Job& job);
  void end_with_error(Job& job, RefreshState state, const Error& cause);
  void finish(Job& job);
  void make_ready(Job& job);
  void wake_next_in_queue(ObjectId warehouse);

  storage::Store& store_;
  Journal& journal_;
  Warehouses& warehouses_;
  Hooks hooks_;

  mutable std::mutex mutex_;
  std::condition_variable job_ready_;
  std::condition_variable_any wave_changed_;
  std::map<Wave*, WaveRef> waves_;
  std::map<ObjectId, std::deque<Job*>> by_table_;
  std::deque<Job*> ready_;
  std::map<ObjectId, std::deque<Job*>> by_warehouse_;
  /// How many workers hold a warehouse slot. There is always one worker more, so that a NO_DATA refresh waits for no
  /// other.
  std::size_t occupied_ = 0;
  bool closing_ = false;
  std::vector<std::jthread> workers_;
};

}  // namespace firn::refresh
