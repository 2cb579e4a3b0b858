#pragma once

#include "base/optimizations.h"
#include "runtime/indexes/indexes.h"
#include "runtime/program.h"

namespace firn::runtime {

/// Runs a program once. An operator runs here if it can, on changes in memory and on indexes. The column store runs the
/// others, and is offered the rows of their inputs.
class Executor {
 public:
  enum class Purpose : std::uint8_t {
    /// A refresh builds each index that it misses.
    Refresh,
    /// A query or DML must be self-contained, and is declined whole if any operator is. It asks for an index only after
    /// several misses.
    Statement,
  };
  struct Setting {
    Purpose purpose;
    Capacity capacity;
    Optimizations optimizations;
    /// The states for which the program's scans have placeholders, if they have.
    std::vector<plan::TableState> states;
  };

  Executor(const Program& program, Setting setting, TableReader& reader, Indexes& indexes, Workspace& workspace);

  /// The result's long strings last as long as the program, the reader and the workspace. Throws OverCapacity, and for
  /// a statement Declined.
  RowSet run() { return rows_of(program_.root()); }

 private:
  struct Result {
    std::optional<RowSet> rows;
    int reads = 0;
  };

  RowSet rows_of(const Operator& op);
  RowSet produce(const Operator& op);
  RowSet compute(const Operator& op, const std::vector<RowSet>& inputs);
  RowSet run_pipeline(const std::vector<const Operator*>& pipeline);
  RowSet join(const Operator& op);
  RowSet read(const Operator& scan);
  RowSet look_up(const Operator& join, const RowSet& few);
  /// Asks the column store for the rows of a lookup that no index serves.
  RowBlock from_store(const Lookup& lookup, const plan::Scan& scan, const WantedKeys& wanted);
  /// Runs the filters and projections from a lookup's scan up to `op`.
  RowSet run_over(const Operator& op, const RowSet& scanned);
  std::optional<RowBlock> from_index(const plan::Scan& scan, const IndexShape& shape, const Words& words,
                                     std::size_t most);

  [[nodiscard]] bool is_small(StorageId table) const { return reader_.rows_in(table) <= kMostRowsOfSmallTable; }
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
  Indexes& indexes_;
  Workspace& workspace_;
  std::vector<Result> results_;
  /// For each scan of a change that has been asked about, the writes that make it, if they are in memory.
  std::map<const Operator*, std::optional<Writes>> writes_;
  std::size_t held_bytes_ = 0;
};

}  // namespace firn::runtime
