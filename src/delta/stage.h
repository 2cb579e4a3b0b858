#pragma once

// A dynamic table's query is cut into refresh stages, each of which stores its rows. "Stage" below means one of those.

#include "delta/identity.h"
#include "plan/build.h"
#include "plan/text.h"

namespace firn::delta {

/// How a refresh stage turns a change of its input into a change of its rows.
enum class Strategy : std::uint8_t {
  ApplyChange,          ///< There is no state: the input's change is the stage's.
  FoldGroups,           ///< Adds the change to stored counts, sums and extremes.
  RecomputeGroups,      ///< Aggregates the touched groups again.
  RecomputePartitions,  ///< Runs the window over the touched partitions again.
  ReviseWindows,        ///< Runs the window over the rows that a change can affect.
  Recurse,              ///< Applies the change to a recursion, one depth after another.
  KeepTop,              ///< Compares the change with the stored top rows.
};

/// What a group stores for a percentile: its value, and how many values there are in all, below it, and up to it.
struct Percentile {
  plan::AggregateCall call;
  plan::Column value, count;
  plan::Column below = plan::Column::fresh(Type::counter());
  plan::Column through = plan::Column::fresh(Type::counter());
};

/// A refresh stage is a piece of a query whose rows are stored: joins, filters and projections, under at most one
/// stateful operator.
struct RefreshStage {
  Strategy strategy{};
  /// The stateless part. It reads tables and earlier stages, and carries its rows' identity.
  plan::PlanRef input;
  Identities identities;
  /// The Aggregate or Window over `input`; for ApplyChange, `input` itself. For Recurse it is the recursion,
  /// and `input` is its anchor and its step, which reads this stage.
  plan::PlanRef core;
  /// For FoldGroups, these are kept beside the calls of the core.
  std::vector<Percentile> percentiles;
  /// For KeepTop, the worst rank that is kept.
  std::int64_t top = 0;
  /// Columns computed from the core's, in layers that each read those before.
  std::vector<plan::Assignments> projections;

  /// The columns that are stored. The first `visible` are the stage's output, and the rest is hidden state.
  plan::Columns stored;
  std::size_t visible = 0;
  std::vector<FieldId> fields;  ///< There is one for each column of `stored`.
  /// The stored columns by which a row is known from one refresh to the next.
  plan::Columns identity;

  /// Returns the core's columns, and those of the percentiles.
  [[nodiscard]] plan::Columns state() const;
  /// Whether the projections call user code, and so may be computed only for a row that arrives.
  [[nodiscard]] bool runs_user_code() const;
  /// Adds the computed columns to rows that have the core's columns.
  [[nodiscard]] plan::PlanRef with_projections(plan::PlanRef rows) const;
  /// Returns the stored form of rows that have the core's columns.
  [[nodiscard]] plan::PlanRef finish(plan::PlanRef rows) const {
    return plan::keep(with_projections(std::move(rows)), stored);
  }
  /// Returns the core applied to `rows` in place of `input`.
  [[nodiscard]] plan::PlanRef run_core(const plan::PlanRef& rows) const;
  /// Returns a plan that computes all the stage's rows from scratch.
  [[nodiscard]] plan::PlanRef build() const { return finish(run_core(input)); }
};

/// Each stage reads only those before it, and the last is the dynamic table itself.
using Stages = std::vector<RefreshStage>;

/// Scans name a stage by an id that no table has.
inline ObjectId stage_table(std::size_t index) { return ObjectId{-1 - static_cast<std::int64_t>(index)}; }
inline bool is_stage(ObjectId table) { return raw(table) < 0; }
inline std::size_t stage_index(ObjectId table) { return static_cast<std::size_t>(-1 - raw(table)); }

/// The ids of hidden fields start far above those of any table's own columns.
inline FieldId hidden_field(std::size_t index) { return static_cast<FieldId>(1'000'000 + index); }

std::string to_text(const RefreshStage& stage, plan::TextWriter::Types types);
std::string to_text(const Stages& stages, plan::TextWriter::Types types);

}  // namespace firn::delta
