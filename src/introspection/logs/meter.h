#pragma once

#include <array>
#include <map>
#include <mutex>
#include <set>

#include "refresh/history/history.h"
#include "storage/store.h"

// Measures the time that warehouses spend, for the usage views and /metrics.
namespace firn::introspection {

/// The totals of the refreshes and statements that ended in one warehouse within one hour.
struct MeteredHour {
  Instant start;
  std::string warehouse;
  std::int64_t refreshes = 0, queries = 0;
  Duration refresh_time{}, query_time{};
};

/// A table's refreshes since this process started.
struct RefreshCounters {
  static constexpr std::array kBucketSeconds{0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0};

  std::map<std::pair<refresh::RefreshState, refresh::RefreshAction>, std::int64_t> outcomes;
  // The members below count only the refreshes that ran in a warehouse.
  std::int64_t timed = 0;
  Duration time{};
  /// Each bucket counts the refreshes that took at most its entry in kBucketSeconds.
  std::array<std::int64_t, kBucketSeconds.size()> buckets{};
  std::int64_t rows_inserted = 0, rows_deleted = 0;
};

/// Adds up the measured time of refreshes and statements. Safe to call from any thread.
class Meter {
 public:
  explicit Meter(storage::Store& store) : store_(store) {}

  void count(const refresh::RefreshRecord& record);
  void count_statement(const std::string& warehouse, Instant end, Duration time);

  /// Returns the hours of the last year, oldest first.
  [[nodiscard]] std::vector<MeteredHour> hours();
  [[nodiscard]] RefreshCounters counters(ObjectId table) const;
  void flush();

 private:
  using Hours = std::map<std::pair<Instant, std::string>, MeteredHour>;
  static void add(Hours& hours, const MeteredHour& more);
  /// Moves `recent_` into `hours_`, which it first loads. The caller holds `hours_mutex_`.
  Hours& settle();

  storage::Store& store_;
  std::mutex hours_mutex_;
  std::optional<Hours> hours_;
  std::set<Hours::key_type> unstored_;
  /// Measuring the tables reads their text, so it is done once an hour, and not by a short command.
  Instant next_measurement_ = store_.now() + std::chrono::minutes(10);
  mutable std::mutex mutex_;
  Hours recent_;
  std::map<ObjectId, RefreshCounters> counters_;
};

}  // namespace firn::introspection
