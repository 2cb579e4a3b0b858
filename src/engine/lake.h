// What an engine offers besides, if its tables lie in a data lake that other programs read and write.
#pragma once

#include <map>

#include "base/watch.h"
#include "plan/lake_rows.h"
#include "plan/plan.h"

namespace firn::engine {

/// How other programs can read one state of a table.
struct Exposure {
  std::string table;
  /// The column that holds each field.
  std::map<FieldId, std::string> columns;
  /// The condition, in standard SQL, that picks that state's rows.
  std::string filter;
};

/// The row versions in a table's files, removed ones too, and the size of those files.
struct FileTotals {
  std::int64_t rows = 0, bytes = 0;
};

/// A table's name in Firn, from which that of its view follows.
struct PublicName {
  std::string database, schema, table;

  auto operator<=>(const PublicName&) const = default;

  FIRN_STORED_MEMBERS(database, schema, table)
};

struct SnapshotFacts {
  std::vector<plan::LakeColumn> columns;
  /// Iceberg's number for the snapshot's schema, which differs after any change of columns.
  std::int64_t schema = 0;
  /// This is empty if the snapshot has delete files, since only a scan can then count its rows.
  std::optional<std::int64_t> rows;
};

/// Between two snapshots, the rows of `before` have given way to those of `after`. Many may be in both.
struct SnapshotChange {
  plan::LakeSnapshot before, after;
};

/// It is safe to call from any thread.
class Lake {
 public:
  virtual ~Lake() = default;

  [[nodiscard]] virtual Exposure expose(const plan::TableState& state) const = 0;
  virtual FileTotals files_of(StorageId table, const Watch& watch) = 0;
  /// Whether the cluster reads the buckets of this S3 endpoint, which is empty for Amazon's.
  [[nodiscard]] virtual bool reads_buckets_of(const std::string& endpoint) const = 0;

  /// Returns the qualified name of the view that `publish` makes.
  [[nodiscard]] virtual std::string view_name(const PublicName& name) const = 0;
  /// Creates or replaces a view of `rows`, whose scans must have their states.
  virtual void publish(const PublicName& name, const plan::PlanRef& rows, const std::vector<std::string>& columns,
                       const Watch& watch) = 0;
  virtual void withdraw(const PublicName& name, const Watch& watch) = 0;

  /// Returns zero if nothing was ever written to the table.
  virtual std::int64_t current_snapshot(const plan::LakeTable& table, const Watch& watch) = 0;
  virtual SnapshotFacts facts_of(const plan::LakeSnapshot& snapshot, const Watch& watch) = 0;
  /// Returns nothing if `from` has expired, or is not among the ancestors of `to`.
  virtual std::optional<SnapshotChange> change_between(const plan::LakeTable& table, std::int64_t from, std::int64_t to,
                                                       const Watch& watch) = 0;
};

/// Returns a plan that reads the rows, with a column for each of theirs. A nested value is JSON text.
plan::PlanRef scan_lake(plan::LakeRows rows);

}  // namespace firn::engine
