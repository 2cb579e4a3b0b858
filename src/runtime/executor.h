#pragma once

#include "runtime/program.h"
#include "runtime/row_finder.h"

namespace firn::runtime {

/// Runs a program once. An operator runs here if it can, on changes in memory and on indexes. The column store runs the
/// others, and is offered the rows of their inputs.
class Executor {
 public:
  Executor(const Program& program, Setting setting, TableReader& reader, Indexes& indexes, Workspace& workspace);

  /// The result's long strings last as long as the program, the reader and the workspace. Throws OverCapacity, and for
  /// a statement Declined.
  RowSet run();

 private:
  struct Result {
    std::optional<RowSet> rows;
    int reads = 0;
    bool has_looked_up = false;
  };

  RowSet rows_of(const Operator& op);
  /// Notes that an operator has finished, and gives it the time since the last one did.
  void measure(const plan::Plan& node, plan::Measure::Means means, std::size_t rows);
  RowSet produce(const Operator& op);
  RowSet compute(const Operator& op, const std::vector<RowSet>& inputs);
  RowSet run_pipeline(const std::vector<const Operator*>& pipeline);
  RowSet join(const Operator& op);
  RowSet read(const Operator& scan);
  RowSet look_up(const Operator& join, const RowSet& few);
  /// Runs the filters and projections from a lookup's scan up to `op`.
  RowSet run_over(const Operator& op, const RowSet& scanned);

  [[nodiscard]] bool reads_large_table(const Operator& op) const;
  bool reads_stored_change(const Operator& op);
  /// Returns the plan by which the column store computes `op`, with its few inputs computed here.
  plan::PlanRef delegated(const Operator& op);
  RowSet fetch(const plan::PlanRef& plan);

  [[nodiscard]] plan::Scan scan_of(const plan::Plan& scan) const;
  [[nodiscard]] std::size_t most_rows(const plan::Plan& plan) const;

  const Program& program_;
  Setting setting_;
  TableReader& reader_;
  Workspace& workspace_;
  RowFinder finder_;
  std::vector<Result> results_;
  /// For each scan of a change that has been asked about, the writes that make it, if they are in memory.
  std::map<const Operator*, std::optional<Writes>> writes_;
  std::size_t held_bytes_ = 0;
  std::chrono::steady_clock::time_point measured_ = std::chrono::steady_clock::now();
  std::size_t fetches_;
};

}  // namespace firn::runtime
