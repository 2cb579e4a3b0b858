// The column store: where the runtime keeps rows in bulk, and runs the plans that it does not run itself.
#pragma once

#include <functional>
#include <set>

#include "columns/id_set.h"
#include "columns/row_block.h"
#include "engine/engine.h"

namespace firn::engine {

/// The hints say what the next attempt of a statement should do differently.
struct RetryHints {
  /// Whether a value did not fit where it was to be stored, so that the next attempt must find out which.
  bool check_widths = false;
  /// Fields of new tables that need their declared width.
  std::set<FieldId> wide_fields;
  /// The columns of a Parquet file that must be written in nanoseconds.
  std::set<std::size_t> fine_columns;
  /// Whether a change has led to more rows than the runtime may hold.
  bool many_rows = false;
  /// Whether the log must be merged before the statement's first bulk write.
  bool merges_first = false;
  /// Whether an attempt has failed on a value, and the log has been merged since.
  bool has_merged_for_error = false;
};

/// How the logged changes that are not yet merged bear on one scan.
struct Overlay {
  /// The row versions that the scan must add, with a column for each of its own.
  RowBlock rows;
  /// The rows whose last stored version has been removed. It may be null.
  std::shared_ptr<const IdSet> removed;
  /// The stamps that have been rolled back, although their writes are still stored.
  std::vector<Stamp> undone;
};
using OverlaySource = std::function<Overlay(const plan::Plan& scan)>;

/// The net effect on one table of some logged writes. Each block starts with the columns named here.
struct NetChange {
  StorageId table{};
  Layout layout;
  /// The stored versions that are no longer live: the row id and `born`.
  RowBlock removed;
  /// The versions for the history table: the row id, `born`, `died`, and then the fields.
  RowBlock history;
  /// The new live versions: the row id, `born`, and then the fields.
  RowBlock added;
};

/// Ties a commit of the column store to the log.
struct LogMark {
  /// The changes of all frames up to this position are merged.
  std::int64_t merged = 0;
  /// The commit makes sense only with the frames up to this position.
  std::int64_t needed = 0;
};

/// Takes some rows of a result, on any thread. Their long strings last only as long as the call.
using ChunkSink = std::function<void(std::vector<ColumnVector> columns, std::size_t rows)>;

/// A transaction of the column store, used by one thread. After any exception the only thing to do is destroy it.
class BulkTransaction : public TableAccess {
 public:
  /// Returns the position up to which the log is merged in what this transaction sees.
  virtual std::int64_t merged_position() = 0;
  /// Starts again with what is committed now, and keeps its spools. It must not have written to any table.
  virtual void renew() = 0;

  /// Returns a plan that reads rows in memory. Their long strings must last as long as the transaction.
  virtual plan::PlanRef offer(RowBlock rows, const plan::Columns& columns) = 0;
  /// Runs a query on all cores, and gives its rows to `sink` in any order. What the sink throws ends the query.
  virtual void collect(const plan::PlanRef& plan, const ChunkSink& sink) = 0;
  /// Computes a spool, unless that is done already, and returns how many rows it has.
  virtual std::int64_t fill(const plan::PlanRef& spool) = 0;

  virtual void merge(const NetChange& change) = 0;
  virtual void commit(LogMark mark) = 0;
};

/// A busy store makes a checkpoint only if that cannot wait, and an idle one whenever it is worth while.
enum class Urgency : std::uint8_t { Busy, Idle, Now };

/// It is safe to call from any thread.
class ColumnStore {
 public:
  virtual ~ColumnStore() = default;

  /// Scans see what is committed now, and what `overlays` adds, if it is given. The transaction changes `hints` before
  /// it throws Retry.
  virtual std::unique_ptr<BulkTransaction> begin(const Watch& watch, RetryHints& hints, OverlaySource overlays) = 0;

  /// Commits are numbered from 1. Returns zero if there has been none.
  [[nodiscard]] virtual std::int64_t last_commit() const = 0;
  /// Returns the highest positions that any commit had when the store was opened.
  [[nodiscard]] virtual LogMark opened_at() const = 0;
  /// Throws if a file has been found missing or damaged.
  virtual void require_writable() const = 0;

  /// Returns the first of `count` row ids that were never given before.
  virtual std::int64_t new_row_ids(std::int64_t count) = 0;
  [[nodiscard]] virtual std::int64_t last_row_id() const = 0;
  /// Whether the table has these fields, and each can take its column of `values` without being widened.
  [[nodiscard]] virtual bool has_room(StorageId table, const Layout& layout,
                                      const std::vector<ColumnVectorRef>& values) const = 0;
  /// Returns a stamp such that the versions removed up to it may be gone. It knows of no purge before the opening.
  [[nodiscard]] virtual Stamp purged_through(StorageId table) const = 0;

  /// Returns the records of a directory of format 1, which kept them in a table.
  virtual std::vector<Record> records_of_format_1() = 0;
  /// This is called once, on opening, with each table to keep. Drops the others.
  virtual void adopt(const StoredTables& tables) = 0;
  /// Keeps the store's memory this much below its share of the limit.
  virtual void leave_memory(std::size_t bytes) = 0;
  /// Moves the store's own write-ahead log into its main file, if that is due. It holds up the store's commits.
  virtual void checkpoint(Urgency urgency) = 0;
  /// Copies the store into an empty folder. It passes `at_instant` the action that fixes the instant of the copy.
  virtual void copy_to(const std::filesystem::path& folder, const Watch& watch,
                       const std::function<void(const std::function<void()>&)>& at_instant) = 0;
};

}  // namespace firn::engine
