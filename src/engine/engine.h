// The interface through which Firn stores rows and runs plans, on DuckDB or on Trino.
#pragma once

#include <any>
#include <exception>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "base/optimizations.h"
#include "base/watch.h"
#include "engine/counter_source.h"
#include "engine/row_stream.h"
#include "log/record.h"
#include "plan/changes.h"

namespace firn::engine {

struct StoredField {
  FieldId id{};
  Type type;

  bool operator==(const StoredField&) const = default;
};
/// A physical table's columns. Every row also has an id, which the engine gives it and never gives again.
using Layout = std::vector<StoredField>;

struct RowCounts {
  std::int64_t inserted = 0;
  std::int64_t updated = 0;
  std::int64_t deleted = 0;
  /// How many of the updates are in hidden columns alone.
  std::int64_t hidden = 0;
};

using log::Record;

/// What the store knows of a physical table on opening.
struct StoredTable {
  /// No committed write to it has a higher stamp.
  Stamp highest = 0;
  std::int64_t rows = 0;
};
using StoredTables = std::map<StorageId, StoredTable>;

/// Thrown by a transaction that did nothing wrong and should be run again from its start.
struct Retry : std::exception {
  Retry() = default;
  explicit Retry(std::any given) : hints(std::move(given)) {}

  /// The hints say what the next attempt should do differently. Only the engine reads them.
  std::any hints;

  [[nodiscard]] const char* what() const noexcept override { return "the statement must be repeated"; }
};

/// Calls `attempt` with what the last call threw, until it throws no Retry.
template <class Attempt>
auto until_done(Attempt attempt) {
  // An attempt may fail for each column, and no table has more than this.
  constexpr int kMostAttempts = 4096;
  Retry previous;
  for (int i = 0; i < kMostAttempts; ++i) {
    try {
      return attempt(previous);
    } catch (const Retry& retry) {
      previous = retry;
    }
  }
  throw internal_error("A statement was repeated without end.");
}

/// Reads and writes tables. Every scan in a plan must have its state.
class TableAccess {
 public:
  virtual ~TableAccess() = default;

  virtual std::unique_ptr<RowStream> query(const plan::PlanRef& plan) = 0;
  /// Adds the rows to `batch` as they are computed, so that a result need not fit in memory.
  virtual void stream(const plan::PlanRef& plan, ColumnBatch& batch, const BatchSink& sink) = 0;

  /// Returns how many rows it wrote.
  virtual std::int64_t write_parquet(const plan::PlanRef& rows, const plan::ParquetOutput& file) = 0;

  /// The table's first rows are as for `append`, and may be none.
  virtual std::int64_t create_table(StorageId table, const Layout& layout, const plan::PlanRef& rows, Stamp stamp) = 0;
  virtual void drop_table(StorageId table) = 0;
  /// Gives every row version the literal `initial` in a new field.
  virtual void add_field(StorageId table, const StoredField& field, const plan::ExprRef& initial) = 0;
  /// Makes room in a field for the values of a type that differs from its last in precision or length alone.
  virtual void widen_field(StorageId table, const StoredField& field) = 0;
  /// Adds rows with a column for each field, after a leading one of row ids if there is one more (NULL for a new id).
  virtual std::int64_t append(StorageId table, const Layout& layout, const plan::PlanRef& rows, Stamp stamp) = 0;
  virtual RowCounts apply(StorageId table, const Layout& layout, const plan::Changes& changes, Stamp stamp) = 0;
  /// Removes the versions written under `stamps`, and restores the older ones that they removed.
  virtual void undo(StorageId table, const std::vector<Stamp>& stamps) = 0;
  /// Forgets the versions removed by stamps up to `through`.
  virtual void purge(StorageId table, Stamp through) = 0;
  /// Brings every table from the layout of format 1, whose times counted microseconds, to the present one.
  virtual void upgrade_times() = 0;
};

/// One engine transaction, used by one thread at a time. Once it is destroyed, no scan shows anything of it unless
/// `commit` or `suspend` returned; until then, only its stamps keep its rows from other readers. After any exception
/// the only thing to do is destroy it.
class Transaction : public TableAccess {
 public:
  /// Does as `query`, for a part of a refresh that starts from a change of about `causes` rows.
  virtual std::unique_ptr<RowStream> query_change(const plan::PlanRef& plan, std::int64_t /*causes*/) {
    return query(plan);
  }
  /// Does what it can of a commit before its turn comes. No write may follow.
  virtual void prepare() {}
  /// Makes another prepared transaction's writes part of this one's commit. Returns false if that cannot be done.
  virtual bool join(Transaction& /*other*/) { return false; }
  /// Makes the transaction's writes and the records durable together.
  virtual void commit(std::vector<Record> records) = 0;
  /// Does as `commit`, except that it may leave the sync to the next commit, or to Engine::sync.
  virtual void commit_unsynced(std::vector<Record> records) { commit(std::move(records)); }
  /// Does as `commit`, except that the writes and the records need not be durable until the next commit is.
  virtual void suspend(std::vector<Record> records) { commit(std::move(records)); }
  /// Is told of the error with which the transaction's work failed. Throws Retry if another attempt may do better.
  virtual void reconsider(const Error& /*error*/) {}
};

/// The committed changes that an engine has yet to merge into its tables.
struct Backlog {
  std::int64_t bytes = 0;
  /// Whether the last attempt to merge them failed.
  bool is_failing = false;
};

class Lake;

/// Stores versioned rows and runs plans. It is safe to call from any thread.
class Engine {
 public:
  virtual ~Engine() = default;

  /// The transaction sees everything committed before the call. `previous` is what the last attempt threw, if any.
  virtual std::unique_ptr<Transaction> begin(const Watch& watch, const Retry& previous = {}) = 0;

  /// Throws an error that names any part of the plan to which this engine cannot give Firn's meaning. It runs nothing.
  virtual void check(const plan::PlanRef& plan) const = 0;
  /// Returns null unless the tables lie in a data lake.
  virtual Lake* lake() { return nullptr; }
  /// Whether this is the engine that `address` names, as a value of EngineOptions::address.
  [[nodiscard]] virtual bool is_at(std::string_view address) const = 0;

  /// Returns the current records of a kind, in the order they were written.
  virtual std::vector<Record> records(std::string_view kind) = 0;
  /// This is called once, on opening, with each table to keep. Drops the others. Returns a stamp up to which none may
  /// be given out again.
  virtual Stamp adopt(const StoredTables& tables) = 0;
  /// Gets ready for changes like these, by building the indexes that they would need, for about `budget` at most.
  virtual void anticipate(const std::vector<plan::Changes>& /*changes*/, Duration /*budget*/, const Watch& /*watch*/) {}
  /// Says that only the past of these tables is still wanted, so that they need no indexes.
  virtual void note_retired(const std::set<StorageId>& /*tables*/) {}
  /// Makes all unsynced commits durable. Nobody may be shown one before that. It costs nothing if there are none.
  virtual void sync() {}
  [[nodiscard]] virtual Backlog backlog() const { return {}; }
  /// Does now all the work that was put off: merges, index builds and checkpoints.
  virtual void checkpoint(const Watch& watch) = 0;
  /// Fills an empty folder, within an open one, with the files of an engine that has all that is committed now.
  virtual void copy_to(const std::filesystem::path& folder, const Watch& watch) = 0;
};

/// Runs a query in a transaction of its own.
inline std::vector<Row> fetch_all(Engine& engine, const plan::PlanRef& plan, const Watch& watch = {}) {
  return until_done([&](const Retry& previous) {
    const std::unique_ptr<Transaction> transaction = engine.begin(watch, previous);
    try {
      return transaction->query(plan)->drain();
    } catch (const Error& error) {
      transaction->reconsider(error);
      throw;
    }
  });
}

inline constexpr std::string_view kEmbedded = "embedded";

struct EngineOptions {
  /// The address is kEmbedded, or a cluster's URL. An empty one means the engine that the directory has, or kEmbedded
  /// for a new directory.
  std::string address;
  std::filesystem::path directory;  ///< Empty keeps nothing.
  std::vector<std::filesystem::path> readable_files;
  std::int64_t memory_limit_bytes = 0;
  /// The folders whose files a plan may read and write.
  std::vector<std::filesystem::path> open_folders;
  CounterSource counters;
  Optimizations optimizations;
  /// Whether the directory is still of format 1, which had no log of its own.
  bool is_format_1 = false;
  /// The folder of the stages, which has the files that user code imports.
  std::filesystem::path stages;
};

}  // namespace firn::engine
