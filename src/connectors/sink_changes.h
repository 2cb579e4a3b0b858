// The plans of what a sink writes. They are pure functions of two versions.
#pragma once

#include "connectors/sink_writer.h"
#include "storage/version.h"

namespace firn::connectors {

/// One version of a table, under the fields that the table has or last had.
struct TableVersion {
  const catalog::Relation* table = nullptr;
  storage::Version version;
};

/// The change that takes the other system from one version, or from nothing, to another.
struct SinkChange {
  std::optional<TableVersion> from;
  TableVersion to;
  SinkColumns columns;
  /// Whether even the rows that are the same in both count as changed, because they were written with other columns.
  bool changes_all = false;

  /// Returns how many row versions lie between the two, if the change can be found from those alone.
  [[nodiscard]] std::optional<std::int64_t> causes() const;
  /// Returns the changed rows in the order of SinkWriter::write, each followed by how many copies of it were gained.
  [[nodiscard]] plan::PlanRef rows() const;
  /// Returns the keys that several rows have after the change, among those that it inserts.
  [[nodiscard]] plan::PlanRef repeated_keys() const;
};

}  // namespace firn::connectors
