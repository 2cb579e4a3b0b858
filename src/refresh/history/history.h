#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"

// What refreshes did, and what the graph was: the data behind the monitoring functions.
namespace firn::refresh {

enum class RefreshState : std::uint8_t { Scheduled, Executing, Succeeded, Failed, Cancelled, UpstreamFailed, Skipped };
/// None means that the refresh ended before it chose an action.
enum class RefreshAction : std::uint8_t { None, NoData, Incremental, Full, Reinitialize, CustomIncremental };
enum class RefreshTrigger : std::uint8_t { Scheduled, Manual, Creation };

/// A table's or task's name at some moment. History keeps it through renames and drops.
struct TableName {
  std::string database, schema, name, qualified;

  bool operator==(const TableName&) const = default;

  FIRN_STORED_MEMBERS(database, schema, name, qualified)
};

inline TableName name_in(const catalog::Catalog& catalog, const catalog::Object& object) {
  return {catalog.database_of(object).name, catalog.schema_of(object).name, object.name,
          catalog.qualified_name(object)};
}

struct ChangedInput {
  /// The input's qualified name.
  std::string name;
  catalog::RelationKind kind{};
  /// The row versions written and removed since the last refresh read the input.
  std::int64_t rows_added = 0;
  std::int64_t rows_removed = 0;
};

struct RefreshRecord {
  ObjectId table{};
  TableName name;
  std::string query_id;
  RefreshTrigger trigger{};
  RefreshState state{};
  RefreshAction action{};
  /// This is set for the states Failed and Cancelled.
  int error_number = 0;
  /// This is empty on success.
  std::string message;
  std::string reinit_reason;
  /// This is empty if the refresh used no warehouse.
  std::string warehouse;

  Instant data_timestamp;
  std::optional<Instant> start, end;
  /// The data timestamp that the table had before.
  std::optional<Instant> previous_data_timestamp;
  /// The table's own lag, or for DOWNSTREAM the shortest among its consumers.
  std::optional<Duration> target_lag;
  Instant graph_valid_from;
  /// The qualified name of the upstream dynamic table that was ready last.
  std::string last_dependency;

  std::int64_t rows_inserted = 0;
  std::int64_t rows_deleted = 0;
  // These are measured by a steady clock, even under a manual clock.
  Duration queued{}, compilation{}, execution{};
  std::vector<ChangedInput> changed_inputs;

  [[nodiscard]] Duration time_spent() const { return compilation + execution; }
};

struct HistoryFilter {
  /// The range of data timestamps, which includes both ends.
  Instant from, to;
  std::size_t limit = 100;
  /// The test must not depend on the timestamps, because it is called once for a whole series of NO_DATA refreshes.
  std::function<bool(const RefreshRecord&)> wanted;
};

struct GraphInput {
  /// The input's qualified name.
  std::string name;
  catalog::RelationKind kind{};
  bool behind_boundary = false;
  /// Whether the input is a dynamic table that the query reads only through a view.
  bool through_view = false;

  bool operator==(const GraphInput&) const = default;
};

/// A dynamic table's place in the graph, for a span of time.
struct GraphRecord {
  ObjectId table{};
  TableName name;
  std::vector<GraphInput> inputs;
  std::string query;
  catalog::DynamicSettings settings;
  Instant valid_from;
  std::optional<Instant> valid_to;
  /// What began this span: CREATE_DYNAMIC_TABLE, ALTER_TARGET_LAG, ALTER_WAREHOUSE, SUSPEND, RESUME or NONE.
  std::vector<std::string> triggers;
};

struct LagFigures {
  Duration mean{}, maximum{}, above_target{};
  double within_target_ratio = 1;
};

/// The totals of a table's refreshes, without those that found no data.
struct RefreshTotals {
  std::int64_t succeeded = 0, failed = 0;
  Duration time{};
};

struct TableStatus {
  /// This is empty until the table is initialized.
  std::optional<Instant> data_timestamp;
  /// The table's own lag, or for DOWNSTREAM the shortest among its consumers.
  std::optional<Duration> target_lag;
  std::optional<RefreshRecord> last_completed;
  std::string executing_query_id;
};

// These return the words that the refresh history shows.
const char* name_of(RefreshState state);
const char* name_of(RefreshAction action);
const char* name_of(RefreshTrigger trigger);

}  // namespace firn::refresh
