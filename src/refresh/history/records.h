#pragma once

#include "engine/engine.h"
#include "refresh/history/history.h"
#include "storage/version.h"

// What is stored about each dynamic table, and its form as engine records.
namespace firn::refresh {

/// The version of an input that a table's rows reflect.
struct Position {
  ObjectId table{};
  Instant committed;

  bool operator==(const Position&) const = default;
};

/// How long some work took, and how many rows it had. Zero rows means that it has not been timed.
struct Timing {
  Duration time{};
  std::int64_t rows = 0;
};

/// What refreshing a table has cost so far.
struct Costs {
  /// The time of the last build from nothing, and how many rows its inputs had.
  Duration build{};
  std::int64_t built_from = 0;
  /// The same for the last rebuild by choice.
  Timing rebuild;
  /// The latest refreshes that were slow or large, oldest first, with the rows that had changed.
  std::vector<Timing> refreshes;
  /// How many rebuilds have been chosen since a refresh from a change was last the quicker.
  std::int64_t rebuilds_in_a_row = 0;
};

/// Where the last successful refresh left a table. It commits with the rows.
struct Progress {
  ObjectId table{};
  Instant data_timestamp;
  std::uint64_t plan_hash = 0;
  /// The fields that are stored, apart from hidden ones.
  std::vector<FieldId> fields;
  /// There is a position for each of the plan's inputs.
  std::vector<Position> positions;
  /// The hidden tables of all refresh stages but the last.
  std::vector<ObjectId> stages;
  storage::Constants audit;
  /// DynamicSettings::thaws at that refresh, which counts how often the frozen region has been narrowed.
  int thaws = 0;
  Costs costs;
  /// The views that the table has turned change tracking on for.
  std::vector<ObjectId> views;
};

/// How many of a table's scheduled refreshes have failed in a row.
struct FailureCount {
  ObjectId table{};
  int count = 0;
};

/// Refreshes that differ only in when they ran: `first`, and then one every `step`. Most refreshes find no data.
struct RefreshSeries {
  RefreshRecord first;
  std::int64_t count = 1;
  Duration step{};

  [[nodiscard]] RefreshRecord at(std::int64_t index) const;
  /// Adds `next` if it continues the series, and returns whether it did.
  bool extend(const RefreshRecord& next);
};

engine::Record to_record(const Progress& progress);
engine::Record to_record(const FailureCount& failures);
engine::Record to_record(const RefreshSeries& series);
engine::Record to_record(const GraphRecord& span);

/// Parses the body of a series' record. Returns nothing if the text is incomplete.
std::optional<RefreshSeries> parse_series(std::string_view text);

struct StoredState {
  std::vector<Progress> progress;
  std::vector<FailureCount> failures;
  /// The history is long and seldom wanted at once, so it is left for `parse_history`.
  std::vector<engine::Record> history;
  /// These are oldest first.
  std::vector<GraphRecord> spans;
};
StoredState load_state(engine::Engine& engine);
/// Returns the series oldest first.
std::vector<RefreshSeries> parse_history(const std::vector<engine::Record>& records);

}  // namespace firn::refresh
