#pragma once

#include "refresh/compile.h"
#include "storage/statement.h"

namespace firn::refresh {

/// Applies the change of a dynamic table's inputs to its refresh stages, one after another.
class StageUpdates {
 public:
  /// `inputs` knows the spans of the tables, and not of the stages. `causes` is how many of their rows have changed.
  StageUpdates(storage::Statement& statement, const Compiled& plan, delta::Interval inputs, std::int64_t causes,
               bool has_indexes)
      : statement_(statement), plan_(plan), inputs_(std::move(inputs)), causes_(causes), has_indexes_(has_indexes) {}

  /// Updates the next stage, which had `rows` and is stored in `target`. `frozen` is as for delta::stage_change.
  storage::RowCounts update(const storage::Target& target, std::int64_t rows, const plan::ExprRef& frozen);
  Profile take_profile() { return std::move(profile_); }

 private:
  [[nodiscard]] const delta::RefreshStage& stage() const { return plan_.stages[position_]; }
  [[nodiscard]] delta::Interval interval() const;
  /// Leaves out the change of all but the stage being updated.
  [[nodiscard]] delta::Interval with_own_change_alone(delta::Interval interval) const;
  storage::RowCounts apply(const storage::Target& target, const plan::TableState& stored,
                           const delta::Interval& interval, const plan::ExprRef& frozen);
  storage::RowCounts apply_by_depth(const storage::Target& target);

  storage::Statement& statement_;
  const Compiled& plan_;
  delta::Interval inputs_;
  std::int64_t causes_;
  bool has_indexes_;
  std::size_t position_ = 0;
  /// The change of each stage so far. That of the stage being updated is of its last write.
  std::vector<delta::InputSpan> spans_;
  Profile profile_;
};

/// Thrown when a change has run so far down a recursion that it may never end. A rebuild then settles the matter.
struct RecursionTooDeep : std::exception {
  static constexpr std::size_t kMostDepths = 5000;
};

}  // namespace firn::refresh
