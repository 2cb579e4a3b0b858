// METADATA$ROW_LAST_COMMIT_TIME. A row is written before its commit has a time, so the time is not in the row. It is
// kept by stamp, for as long as the table has ROW_TIMESTAMP, and joined to the scans that ask for it.
#pragma once

#include <map>
#include <mutex>

#include "catalog/catalog.h"
#include "engine/engine.h"

namespace firn::storage {

/// It is safe to call from any thread.
class CommitTimes {
 public:
  /// Loads the stored times, and returns the removals of those that no table in the catalog has any more.
  std::vector<engine::Record> restore(engine::Engine& engine, const catalog::Catalog& catalog);
  /// Notes when a table's stamps commit, and adds the records that store that. If the commit then fails, no row is left
  /// with those stamps.
  void add(const catalog::Relation& table, const std::vector<Stamp>& stamps, Instant time,
           std::vector<engine::Record>& records);
  /// Returns the plan with the times in each scan that reads them. The scans must have their states.
  [[nodiscard]] plan::PlanRef supply(const plan::PlanRef& rows) const;

 private:
  using Times = std::map<Stamp, Instant>;

  [[nodiscard]] plan::PlanRef joined(const plan::PlanRef& node, std::size_t position) const;

  mutable std::mutex mutex_;
  std::map<std::pair<ObjectId, FieldId>, Times> times_;
};

}  // namespace firn::storage
