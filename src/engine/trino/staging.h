#pragma once

#include <span>

#include "engine/trino/writer.h"
#include "plan/traverse.h"

namespace firn::engine::trino {

std::vector<Type> types_of(const plan::Columns& columns);

/// Turns plans into Trino's queries, first running whatever they need: local parts, and scratch tables on the cluster.
class Staging {
 public:
  /// Runs a statement around a query, and returns how many rows it wrote.
  using Write = std::function<std::int64_t(const Sql& query, const Numbering& numbering)>;

  /// Rows that have been computed, and that later statements can read.
  struct Kept {
    plan::PlanRef rows;
    std::int64_t count = 0;
  };

  /// `local_retry` is what the local database threw in the last attempt, if it did.
  Staging(SharedState& shared, Writer& writer, Retry local_retry)
      : shared_(shared), writer_(writer), local_retry_(std::move(local_retry)) {}

  /// The local database's transaction.
  Transaction& local();
  /// Returns a query with the plan's columns, in its order.
  Sql query_of(const plan::PlanRef& plan);
  /// Gives the rows to `write`, and returns the total. Rows that are made locally go in as many statements as they
  /// need, which is none if there are no rows. The query has each column once.
  std::int64_t write(const plan::PlanRef& rows, const Write& write);
  /// Does the same for a plan that runs in the local database, whatever it reads.
  std::int64_t write_local(const plan::PlanRef& rows, const Write& write);
  /// Runs the plan on the cluster.
  std::unique_ptr<RowStream> query(const plan::PlanRef& plan);
  /// Writes the rows to a scratch table.
  Kept keep(const plan::PlanRef& rows);
  /// Returns the rows as literals if they are few, and otherwise computes them again for a scratch table.
  Kept fetch_or_keep(const plan::PlanRef& rows);

 private:
  /// A table that only this transaction reads: an intermediate result, the files of a load, or a snapshot.
  struct Scratch {
    /// What follows FROM, and the value of each field.
    Sql source;
    std::vector<Sql> values;
    /// This is empty if the rows have not been counted.
    std::optional<std::int64_t> rows;
    bool has_positions = false;
  };

  plan::PlanRef scan_of(Scratch scratch, const plan::Columns& columns);
  /// Copies local rows to the lake as a file, and returns a plan that reads them there.
  plan::PlanRef uploaded(const plan::PlanRef& rows);
  plan::PlanRef registered(const std::string& load, const std::vector<plan::LakeColumn>& columns,
                           const std::vector<plan::LakeFile>& files, const plan::Columns& read_as);
  plan::PlanRef opened(const plan::LakeRows& rows, const plan::Columns& read_as);
  std::int64_t write_prepared(const plan::PlanRef& prepared, const Write& write);
  [[nodiscard]] bool goes_as_file(const plan::PlanRef& local_rows) const;
  plan::PlanRef prepare(const plan::PlanRef& plan);
  plan::PlanRef with_kept_parts(const plan::PlanRef& plan);
  /// Returns null unless the scan reads a scratch table.
  [[nodiscard]] const Scratch* scratch_of(const plan::Scan& scan) const;
  plan::PlanRef brought_over(const plan::PlanRef& local_part);
  plan::PlanRef unrolled(const plan::PlanRef& plan, const plan::Recursive& node);
  plan::PlanRef numbered(const plan::PlanRef& plan, const plan::Project& node);
  Kept keep_with(const plan::Columns& columns, const std::function<std::int64_t(const Write&)>& fill);
  /// Moves rows from the stream until they are too many for a statement's text. Returns whether it has ended first.
  bool take_few(RowStream& stream, std::vector<Row>& rows) const;
  std::int64_t upload(RowStream& stream, std::vector<Row> first, const plan::Columns& columns, const Write& write);
  std::int64_t upload_piece(std::span<const Row> rows, const plan::Columns& columns, const Write& write);
  [[nodiscard]] Sql print(const plan::PlanRef& prepared, const plan::Columns& columns,
                          const plan::Ordering& order = {}) const;

  SharedState& shared_;
  Writer& writer_;
  Retry local_retry_;
  std::unique_ptr<Transaction> local_;
  /// A scan of storage -1 reads the first scratch table, one of -2 the second, and so on.
  std::vector<Scratch> scratch_;
  std::map<plan::PlanRef, plan::PlanRef> kept_;
};

}  // namespace firn::engine::trino
