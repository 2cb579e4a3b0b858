#pragma once

#include <chrono>
#include <vector>

#include "storage/store.h"

// The size of each database, day by day, for DATABASE_STORAGE_USAGE_HISTORY.
namespace firn::introspection {

struct DatabaseSize {
  ObjectId id{};
  std::string name;
  /// This is estimated as storage::TableSize is, and includes the rows kept for Time Travel.
  std::int64_t bytes = 0;

  FIRN_STORED_MEMBERS(id, name, bytes)
};

/// The last measurement of a day in UTC.
struct StorageDay {
  Instant day;
  std::vector<DatabaseSize> databases;

  FIRN_STORED_MEMBERS(day, databases)
};

/// Measures the databases now. The record replaces the day's earlier one, and that of a year before.
engine::Record storage_day_record(storage::Store& store, storage::TableSizes::Freshness freshness);
/// Returns the measured days of the last year, oldest first. The last is today, as measured now.
std::vector<StorageDay> storage_days(storage::Store& store);

}  // namespace firn::introspection
