#pragma once

#include <any>
#include <optional>

#include "plan/plan.h"

namespace firn::plan {

/// The hidden field that holds the stamp of the write that made a row version.
inline constexpr FieldId kStampField{-1};
/// This field is the stamp that removed a row version, or NULL. Only the column store has it, after a checkpoint.
inline constexpr FieldId kRemovalField{-2};

/// What one operator of a plan took to run, without its inputs.
struct Measure {
  enum class Means : std::uint8_t { InMemory, Lookup, OrderedLookup, ColumnStore };

  const Plan* node = nullptr;
  Means means{};
  std::size_t rows = 0;
  std::chrono::nanoseconds time{};
};
using Measures = std::vector<Measure>;

/// Rows to insert, update and delete in one table. No row id comes twice.
struct Changes {
  /// The row versions that are replaced or deleted. An engine that is given them need not read them.
  struct Previous {
    Column stamp;
    Columns fields;
  };

  PlanRef rows;
  /// The row id is NULL for a new row.
  Column row_id;
  /// This column is false for a row to delete.
  Column stays;
  /// There is one column for each of the table's fields.
  Columns fields;
  std::optional<Previous> previous;
  /// For a refresh stage, this column says whether the row differs in its hidden columns alone.
  std::optional<Column> hidden_only;
  /// About how many changed rows of other tables give rise to these. Only a refresh gives it, and with `previous`.
  std::optional<std::int64_t> causes;
  /// If there are any, the scans in `rows` have placeholders for these states, so that one plan serves many refreshes.
  std::vector<TableState> states;
  /// If this is set, an engine may keep here what it has compiled from `rows`. One thread uses it at a time.
  std::shared_ptr<std::any> compiled;
  /// If this is set, an engine that runs the operators of `rows` one by one lists them here as they finish.
  Measures* measures = nullptr;

  /// Makes the changes from a plan whose columns are the row id, `stays` and the fields.
  static Changes by_position(const PlanRef& rows) {
    return {rows, rows->columns.at(0), rows->columns.at(1), {rows->columns.begin() + 2, rows->columns.end()}};
  }
};

/// Returns a stand-in for the state at `position` in Changes::states. Stand-ins for states of one physical table have
/// the same storage: `first_of_storage` is the position of the first such state.
TableState placeholder(std::size_t position, std::size_t first_of_storage);
/// These put the real states in place of the stand-ins. Without states they change nothing.
Scan with_states(Scan scan, const std::vector<TableState>& states);
PlanRef with_states(const PlanRef& plan, const std::vector<TableState>& states);

}  // namespace firn::plan
