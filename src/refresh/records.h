#pragma once

#include "engine/engine.h"
#include "refresh/history.h"
#include "storage/version.h"

// What is stored about each dynamic table, and its form as engine records.
namespace firn::refresh {

/// The version of an input that a table's rows reflect.
struct Position {
  ObjectId table{};
  Instant committed;

  bool operator==(const Position&) const = default;
};

/// What refreshing a table has cost so far. Zero is unknown.
struct Costs {
  /// The time of the last build, and how many rows its inputs had.
  Duration build{};
  std::int64_t built_from = 0;
  /// How many times longer a refresh takes over a changed row than a build takes over any row, in hundredths.
  std::int64_t slowness = 0;
};

/// Where the last successful refresh left a table. It commits with the rows.
struct Progress {
  ObjectId table{};
  Instant data_timestamp;
  std::uint64_t plan_hash = 0;
  /// Those that are stored, hidden ones aside.
  std::vector<FieldId> fields;
  /// One for each of the plan's inputs.
  std::vector<Position> positions;
  /// The hidden tables of all stages but the last.
  std::vector<ObjectId> stages;
  storage::Constants audit;
  /// As in the settings that it was made under.
  int thaws = 0;
  Costs costs;
};

/// Scheduled refreshes that have failed in a row.
struct Strikes {
  ObjectId table{};
  int count = 0;
};

/// Refreshes that differ only in when they ran: `first`, and then one every `step`. Most refreshes find no data.
struct RefreshSeries {
  RefreshRecord first;
  std::int64_t count = 1;
  Duration step{};

  [[nodiscard]] RefreshRecord at(std::int64_t index) const;
  /// Adds `next` if it continues the run.
  bool extend(const RefreshRecord& next);
};

engine::Record to_record(const Progress& progress);
engine::Record to_record(const Strikes& strikes);
engine::Record to_record(const RefreshSeries& run);
engine::Record to_record(const GraphRecord& span);

/// From the body of its record. Empty if that is not whole.
std::optional<RefreshSeries> parse_series(std::string_view text);

struct StoredState {
  std::vector<Progress> progress;
  std::vector<Strikes> strikes;
  /// Each oldest first.
  std::vector<RefreshSeries> runs;
  std::vector<GraphRecord> spans;
};
StoredState load_state(engine::Engine& engine);

}  // namespace firn::refresh
