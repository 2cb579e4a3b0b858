#pragma once

// How one statement reads and writes tables.

#include <functional>
#include <memory>

#include "bind/redaction.h"
#include "catalog/catalog.h"
#include "plan/traverse.h"
#include "storage/store.h"

namespace firn::storage {

using engine::RowCounts;
class Transaction;

/// A table to write to. It is either in the catalog, or a refresh stage: a hidden table that stores one step of a
/// dynamic table's query.
struct Target {
  ObjectId id{};
  engine::Layout layout;
  ObjectId owner{};  ///< For a refresh stage, this is its dynamic table.
  bool temporary = false;
  /// For a dynamic table, the instant that these rows are for.
  std::optional<Instant> data_timestamp;
  Constants constants;
  /// Whether a write makes a new version even if it changes no row, because the constants or offsets are new.
  bool has_new_constants = false;
  std::optional<Offsets> offsets;

  static Target of(const catalog::Relation& table);
};

/// A Statement reads and writes data for one SQL statement. It sees what was committed when it began and what its
/// transaction wrote before, but not its own writes. Scans that name no table state read that snapshot.
class Statement {
 public:
  /// Only Transaction constructs statements.
  Statement(Transaction& transaction, Watch watch, engine::Retry previous);
  ~Statement();
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;

  [[nodiscard]] const catalog::Catalog& catalog() const;
  /// Returns when the statement began. It sees every commit up to then, and no other.
  [[nodiscard]] Instant now() const;
  [[nodiscard]] Transaction& transaction() const { return transaction_; }
  [[nodiscard]] const Watch& watch() const { return watch_; }
  /// Stops clean-up from freeing the versions from `time` on that still exist, until the statement ends.
  void pin(Instant time);
  /// From now on, whatever the statement throws passes through this redaction too.
  void redact(const bind::Redaction& redaction) { redaction_.add(redaction); }

  /// Runs a query. The stream must be read to its end or destroyed before the next call, and must not outlive the
  /// statement.
  std::unique_ptr<engine::RowStream> query(const plan::PlanRef& plan);
  std::vector<Row> fetch_all(const plan::PlanRef& plan);
  void stream(const plan::PlanRef& plan, ColumnBatch& batch, const engine::BatchSink& sink);

  /// Adds rows that have a column for each of the table's fields, and returns how many.
  std::int64_t append(const catalog::Relation& table, const plan::PlanRef& rows);
  /// Makes `rows` the table's whole contents, and returns how many. Also gives a new table its first contents, for
  /// which `rows` may be plan::empty.
  std::int64_t replace(const catalog::Relation& table, const plan::PlanRef& rows);
  /// Does as `replace` for a table that has rows already, perhaps by writing only those that differ (storage/reload.h).
  std::int64_t overwrite(const catalog::Relation& table, const plan::PlanRef& rows);
  /// Inserts, updates and deletes rows. A Spool among them that was queried before is not computed again.
  RowCounts apply(const Target& table, plan::Changes changes);

  /// Changes the catalog at commit. `edit` gets a copy of the latest one, which may be newer than `catalog()`, and
  /// may throw to fail the statement. The rows of a table that leaves the catalog are removed in time.
  void edit_catalog(CatalogEdit edit);

  /// Adds a field with the literal `initial` in all of the table's rows, past ones too. No other transaction may be
  /// writing it.
  void add_field(ObjectId table, const engine::StoredField& field, const plan::ExprRef& initial);
  void widen_field(ObjectId table, const engine::StoredField& field);
  /// Moves a stream's offset when the transaction commits. If `offset` is empty, it moves to that commit.
  void move_offset(const catalog::Relation& stream, std::optional<Instant> offset);

  /// Stores a record when the transaction commits.
  void note(engine::Record record) { commit_.deferred.notes.push_back(std::move(record)); }
  /// Returns the current records of a kind, with those that the transaction's earlier statements noted.
  [[nodiscard]] std::vector<engine::Record> notes(std::string_view kind) const;
  /// Runs `action`, which must not throw, once what the statement wrote or noted is committed.
  void after_commit(std::function<void()> action) { commit_.deferred.actions.push_back(std::move(action)); }
  /// Writes the rows to a Parquet file, and returns how many it wrote.
  std::int64_t write_parquet(const plan::PlanRef& rows, const plan::ParquetOutput& file);

  // A refresh writes through the following methods. `replace` may be given a leading column of row ids to keep.
  std::int64_t replace(const Target& table, const plan::PlanRef& rows);
  std::int64_t append(const Target& table, const plan::PlanRef& rows);
  /// Makes a version of the table that differs in its constants and offsets alone, unless this statement has written to
  /// it.
  void set_constants(Target table);
  /// Marks a refresh stage as no longer used, so that clean-up frees it.
  void discard(ObjectId stage);
  /// Returns a table's state with this statement's writes so far.
  plan::TableState state_after(ObjectId table);
  std::int64_t rows_before(ObjectId table) { return version_before(table).rows; }
  /// Runs a query whose scans have their states, and that starts from a change of about `causes` rows.
  std::vector<Row> fetch_change(const plan::PlanRef& plan, std::int64_t causes) {
    return engine_transaction().query_change(reads_commit_times_ ? resolve_(plan) : plan, causes)->drain();
  }
  /// Says that the change plans to come read commit times. Other change plans go to the engine without a look at them.
  void expect_commit_times() { reads_commit_times_ = true; }
  void add_records(RecordSource source);
  /// Lets the commit leave its sync to the next refresh of its wave.
  void leave_sync() { commit_.leaves_sync = true; }

 private:
  friend class Transaction;
  template <class Write>
  RowCounts write(const Target& table, std::optional<StorageId> replacement, Write action, bool keeps_ids = false);
  /// If it can, turns the transaction's `change`, which has replaced the table's rows, into a write of those that
  /// differ.
  void net_reload(ObjectId id, const Version& committed, PendingChange& change);
  const Version& version_before(ObjectId table);
  /// Returns the table's last version in each of its physical tables, and keeps clean-up from freeing them.
  std::vector<Version> pin_each_storage(ObjectId table);
  plan::PlanRef resolve(const plan::PlanRef& node);
  engine::Transaction& engine_transaction();
  engine::Transaction& reading_transaction();

  Transaction& transaction_;
  Store& store_;
  Watch watch_;
  engine::Retry previous_;
  /// The version that the statement sees of each table that its transaction has changed or that it has read so far.
  std::map<ObjectId, Version> versions_;
  Instant now_;
  ReadPoint read_point_;
  std::vector<std::shared_ptr<const void>> pins_;
  plan::Rewriter resolve_;
  bool reads_commit_times_ = false;
  bind::Redaction redaction_;
  std::unique_ptr<engine::Transaction> engine_transaction_;
  /// What this statement alone adds to the transaction's commit.
  Commit commit_;
  std::vector<StorageId> created_;
  /// The stamps that the statement has opened. The destructor closes them, unless the transaction has taken them over.
  std::vector<std::pair<ObjectId, Stamp>> stamps_;
};

/// Returns a scan of one version of a table, with the fields of `layout` and then the row id.
plan::PlanRef stored_rows(const engine::Layout& layout, const Version& version);
/// Returns a copy of `scan` that reads the given version of its table.
plan::PlanRef scan_of(const plan::PlanRef& scan, const Version& version);

/// Adds a later change of one table to an earlier one.
void absorb(PendingChange& earlier, const PendingChange& later);

}  // namespace firn::storage
