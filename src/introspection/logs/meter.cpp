#include "introspection/logs/meter.h"

#include <fmt/core.h>

#include "introspection/logs/storage_days.h"
#include "storage/json.h"
#include "storage/records.h"

namespace firn::introspection {

FIRN_STORED(MeteredHour, start, warehouse, refreshes, queries, refresh_time, query_time)

namespace {

constexpr const char* kKind = "metered_hour";
constexpr std::chrono::days kKept{365};

Instant hour_of(Instant time) { return std::chrono::floor<std::chrono::hours>(time); }

engine::Record to_record(const MeteredHour& hour) {
  return {kKind, fmt::format("{} {}", hour.start.time_since_epoch().count(), hour.warehouse), stored_text(hour)};
}

}  // namespace

void Meter::add(Hours& hours, const MeteredHour& more) {
  const auto [found, is_new] = hours.try_emplace({more.start, more.warehouse}, more);
  if (is_new) return;
  MeteredHour& sum = found->second;
  sum.refreshes += more.refreshes;
  sum.queries += more.queries;
  sum.refresh_time += more.refresh_time;
  sum.query_time += more.query_time;
}

void Meter::count(const refresh::RefreshRecord& record) {
  const std::scoped_lock lock(mutex_);
  RefreshCounters& counters = counters_[record.table];
  ++counters.outcomes[{record.state, record.action}];
  if (record.warehouse.empty()) return;
  const Duration time = record.time_spent();
  ++counters.timed;
  counters.time += time;
  counters.rows_inserted += record.rows_inserted;
  counters.rows_deleted += record.rows_deleted;
  for (std::size_t i = 0; i < counters.buckets.size(); ++i) {
    if (time <= std::chrono::duration<double>(RefreshCounters::kBucketSeconds.at(i))) ++counters.buckets.at(i);
  }
  add(recent_, {.start = hour_of(record.end.value_or(record.data_timestamp)),
                .warehouse = record.warehouse,
                .refreshes = 1,
                .refresh_time = time});
}

void Meter::count_statement(const std::string& warehouse, Instant end, Duration time) {
  const std::scoped_lock lock(mutex_);
  add(recent_, {.start = hour_of(end), .warehouse = warehouse, .queries = 1, .query_time = time});
}

RefreshCounters Meter::counters(ObjectId table) const {
  const std::scoped_lock lock(mutex_);
  const auto found = counters_.find(table);
  return found == counters_.end() ? RefreshCounters{} : found->second;
}

Meter::Hours& Meter::settle() {
  if (!hours_) {
    Hours stored;
    for (const MeteredHour& hour : storage::load_all<MeteredHour>(store_.engine(), kKind)) add(stored, hour);
    hours_ = std::move(stored);
  }
  const std::scoped_lock lock(mutex_);
  for (const auto& [key, hour] : std::exchange(recent_, {})) {
    add(*hours_, hour);
    unstored_.insert(key);
  }
  return *hours_;
}

std::vector<MeteredHour> Meter::hours() {
  const std::scoped_lock lock(hours_mutex_);
  std::vector<MeteredHour> all;
  for (const auto& [key, hour] : settle()) all.push_back(hour);
  return all;
}

void Meter::flush() {
  const std::scoped_lock whole(hours_mutex_);
  {
    const std::scoped_lock lock(mutex_);
    const catalog::CatalogRef catalog = store_.catalog();
    std::erase_if(counters_, [&](const auto& each) { return !catalog->objects().contains(each.first); });
    if (recent_.empty() && unstored_.empty()) return;
  }
  Hours& hours = settle();
  const auto first_kept = hours.lower_bound({store_.now() - kKept, ""});
  // Sizes change with the work that is metered, so they are stored with it, and an idle Firn writes nothing.
  using enum storage::TableSizes::Freshness;
  const bool measures = store_.now() >= next_measurement_;
  if (measures) next_measurement_ = store_.now() + std::chrono::hours(1);
  const engine::Record sizes = storage_day_record(store_, measures ? Current : LastKnown);
  store_.write_records([&](Instant /*time*/, std::vector<engine::Record>& records) {
    records.push_back(sizes);
    for (const auto& key : unstored_) records.push_back(to_record(hours.at(key)));
    for (auto old = hours.begin(); old != first_kept; ++old)
      records.push_back(storage::removal(to_record(old->second)));
  });
  unstored_.clear();
  hours.erase(hours.begin(), first_kept);
}

}  // namespace firn::introspection
