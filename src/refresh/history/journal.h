#pragma once

#include <deque>
#include <mutex>

#include "refresh/graph.h"
#include "refresh/history/records.h"
#include "refresh/history/started_log.h"
#include "storage/store.h"

namespace firn::refresh {

using ProgressRef = std::shared_ptr<const Progress>;

/// Each dynamic table's progress and past, in memory. What a refresh did not commit itself (no data, a failure, a
/// change of the graph) waits here for the next commit that depends on it, or for `flush`. Safe to call from any
/// thread.
class Journal {
 public:
  /// `on_refresh` may be empty.
  explicit Journal(storage::Store& store, std::function<void(const RefreshRecord&)> on_refresh = {});

  /// Returns null until the table is initialized.
  [[nodiscard]] ProgressRef progress(ObjectId table) const;
  /// Notes that a refresh has started, so that the history can show it if the process dies.
  void note_start(const RefreshRecord& record);
  /// Notes a refresh's end, with the table's new progress if it succeeded. `stored` says that both are durable already.
  /// Returns how many scheduled refreshes have now failed in a row, not counting those that lacked memory or disk.
  int add(const RefreshRecord& record, const ProgressRef& progress, bool stored);
  /// Sets a table's progress without a history record, for a clone or for a step within a refresh.
  void adopt(ProgressRef progress);
  void clear_failures(ObjectId table);
  /// Closes and opens graph spans so that they describe `graph`, and forgets the progress of tables that are gone for
  /// good.
  void follow(const Graph& graph, Instant now);

  /// Queues the unstored records of these tables for the next commit.
  void queue_for_next_commit(const std::vector<NodeRef>& tables);
  /// Stores all unstored records, and forgets history that is too old.
  void flush();

  [[nodiscard]] storage::Holds holds() const;
  [[nodiscard]] std::vector<RefreshRecord> refreshes(const HistoryFilter& filter) const;
  [[nodiscard]] std::optional<RefreshRecord> last_refresh(ObjectId table) const;
  [[nodiscard]] std::vector<GraphRecord> spans() const;
  [[nodiscard]] Instant span_start(ObjectId table) const;
  [[nodiscard]] std::optional<LagFigures> lag(ObjectId table, Instant since, Instant now) const;
  [[nodiscard]] RefreshTotals totals(ObjectId table, Instant since) const;

 private:
  struct Entry {
    ProgressRef progress;
    int failures = 0;
    std::deque<RefreshSeries> history;
    std::deque<GraphRecord> spans;

    bool progress_is_unstored = false;
    /// How many entries at the end of `history` have yet to be stored.
    std::size_t unstored_series = 0;
    std::vector<engine::Record> unstored;

    void set_failures(ObjectId table, int count);
    void close_span(Instant now);
    void retire(ObjectId table);
    void expire(Instant before);
    void take_unstored(std::vector<engine::Record>& records);
  };
  [[nodiscard]] const Entry& entry(ObjectId table) const;
  void add_interrupted();
  /// Locks the journal, with the history of earlier processes in it.
  [[nodiscard]] std::unique_lock<std::mutex> lock_with_history() const;

  storage::Store& store_;
  std::function<void(const RefreshRecord&)> on_refresh_;
  mutable std::mutex mutex_;
  mutable std::map<ObjectId, Entry> entries_;
  mutable std::vector<engine::Record> unparsed_history_;
  std::chrono::steady_clock::time_point opened_ = std::chrono::steady_clock::now();
  StartedLog started_;
};

}  // namespace firn::refresh
