#include "engine/duckdb/transaction.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/join.h"
#include "engine/duckdb/commits.h"
#include "engine/duckdb/files.h"
#include "engine/duckdb/merge.h"
#include "engine/duckdb/spooler.h"
#include "engine/duckdb/streaming.h"
#include "plan/build.h"

namespace firn::engine::duck {

using namespace plan;

namespace {

/// Returns the error that a write raises on a value too wide for its column.
std::string too_wide(StorageId table, FieldId field) {
  return fmt::format("firn_widen({},{})", raw(table), raw(field));
}

/// A float's negative zero is stored as zero: they compare equal, so an update from one to the other would be no
/// change.
std::string stored_value(const Column& column) {
  return print_column(column.id) + (column.type.kind == TypeKind::Float ? "+0::DOUBLE" : "");
}

/// Returns the INSERT of a change's previous versions into the history table, up to its FROM.
std::string print_history_insert(StorageId table, const Layout& layout, const Changes& changes, Stamp stamp) {
  std::string targets = "died,id,born";
  std::string list =
      fmt::format("{},{},{}", stamp, print_column(changes.row_id.id), print_column(changes.previous->stamp.id));
  for (std::size_t i = 0; i < layout.size(); ++i) {
    targets += "," + field_name(layout[i].id);
    list += "," + stored_value(changes.previous->fields[i]);
  }
  return fmt::format("INSERT INTO {} ({}) SELECT {} FROM ", dead_table(table), targets, list);
}

/// A row keeps the id that it is given, if any.
std::string print_row_id(const std::optional<Column>& given) {
  return given ? fmt::format("coalesce({},{}())", print_column(given->id), kNewRowId) : fmt::format("{}()", kNewRowId);
}

class DuckTransaction final : public BulkTransaction {
 public:
  DuckTransaction(SharedState& shared, const Watch& watch, RetryHints& hints, OverlaySource overlays)
      : shared_(shared),
        stop_(watch.stop),
        hints_(hints),
        writing_(shared.writers, std::defer_lock),
        scans_(shared.tables, std::move(overlays)),
        connection_(shared.database),
        spooler_(connection_, scans_),
        watched_(std::in_place, shared.monitor, connection_, watch) {
    if (watch.progress) {
      connection_.execute("SET enable_progress_bar_print=false; SET enable_progress_bar=true; SET progress_bar_time=0");
    }
    connection_.execute("BEGIN");
  }

  ~DuckTransaction() override {
    for (const auto& added : added_) {
      shared_.tables.update(added.first, [&](TableFacts& facts) {
        facts.fields.erase(added.second);
        facts.wide.erase(added.second);
      });
    }
    for (const StorageId table : forget_at_end_) shared_.tables.forget(table);
  }
  DuckTransaction(const DuckTransaction&) = delete;
  DuckTransaction& operator=(const DuckTransaction&) = delete;

  std::int64_t merged_position() override {
    return guarded([&] { return highest_mark_in(connection_).merged; });
  }

  void renew() override {
    guarded([&] { connection_.execute("COMMIT; BEGIN"); });
    scans_.forget_overlays();
  }

  PlanRef offer(RowBlock rows, const Columns& columns) override { return spooler_.offer(std::move(rows), columns); }

  void collect(const PlanRef& plan, const ChunkSink& sink) override {
    guarded([&] {
      const PlanRef prepared = spooler_.prepare(plan);
      if (!is_empty(prepared)) duck::collect(connection_, spooler_.print(prepared), plan->columns, sink);
    });
  }

  std::int64_t fill(const PlanRef& spool) override {
    const PlanRef prepared = guarded([&] { return spooler_.prepare(spool); });
    return is_empty(prepared) ? 0 : spooler_.rows_in(prepared);
  }

  std::unique_ptr<RowStream> query(const PlanRef& plan) override {
    return guarded([&] { return connection_.query(spooler_.print(spooler_.prepare(plan)), plan->columns); });
  }

  void stream(const PlanRef& plan, ColumnBatch& batch, const BatchSink& sink) override {
    guarded([&] { stream_rows(connection_, spooler_.print(spooler_.prepare(plan)), plan->columns, batch, sink); });
  }

  std::int64_t write_parquet(const PlanRef& rows, const ParquetOutput& file) override {
    return guarded([&] {
      const std::string select = spooler_.print(spooler_.prepare(rows));
      try {
        return connection_.number(print_parquet_output(select, rows->columns, file, hints_.fine_columns));
      } catch (const Failure& failure) {
        const std::optional<std::size_t> column = column_with_nanoseconds(failure.type, failure.what());
        if (column && hints_.fine_columns.insert(*column).second) throw Retry(hints_);
        throw;
      }
    });
  }

  std::int64_t create_table(StorageId table, const Layout& layout, const PlanRef& rows, Stamp stamp) override {
    forget_at_end_.insert(table);
    std::set<FieldId> wide = hints_.wide_fields;
    for (const StoredField& field : layout) {
      if (!shared_.optimizations.has(Optimization::NarrowIntegers)) wide.insert(field.id);
    }
    shared_.tables.update(table, [&](TableFacts& facts) {
      facts.wide = wide;
      for (const StoredField& field : layout) facts.fields.insert(field.id);
    });
    write(print_create(table, layout, wide));
    return append(table, layout, rows, stamp);
  }

  void drop_table(StorageId table) override {
    write(print_drop(table));
    dropped_.insert(table);
  }

  void add_field(StorageId table, const StoredField& field, const ExprRef& initial) override {
    const auto* number = std::get_if<Int128>(&std::get<Literal>(initial->node).value);
    const bool narrow = may_be_narrow(field.type) && !hints_.wide_fields.contains(field.id) &&
                        (number == nullptr || fits_narrow(*number, field.type));
    // An earlier attempt may have added the column, and then failed to reach the log.
    write(print_alter(table, "DROP COLUMN IF EXISTS " + field_name(field.id)));
    write(print_alter(table, fmt::format("ADD COLUMN {} {} DEFAULT {}", field_name(field.id),
                                         narrow ? "BIGINT" : print_type(field.type), print_expression(initial, {}))));
    added_.emplace_back(table, field.id);
    shared_.tables.update(table, [&](TableFacts& facts) {
      facts.fields.insert(field.id);
      facts.wide.erase(field.id);
      if (may_be_narrow(field.type) && !narrow) facts.wide.insert(field.id);
    });
  }

  void widen_field(StorageId table, const StoredField& field) override {
    // Whole numbers are widened when a value needs it, and text has no declared length here.
    const Type& type = field.type;
    if (type.kind != TypeKind::Number || type.scale == 0 || type.precision <= Type::counter().precision) return;
    if (!shared_.tables.facts(table).fields.contains(field.id)) return;
    write(print_alter(table, fmt::format("ALTER {} TYPE {}", field_name(field.id), print_type(type))));
  }

  std::int64_t append(StorageId table, const Layout& layout, const PlanRef& rows, Stamp stamp) override {
    return guarded([&]() -> std::int64_t {
      const PlanRef prepared = spooler_.prepare(rows);
      if (is_empty(prepared)) return 0;
      const auto row_id = rows->columns.size() > layout.size() ? std::optional(rows->columns.front()) : std::nullopt;
      return insert(table, layout, print_row_id(row_id), last_columns(rows, layout.size()),
                    "(" + spooler_.print(prepared) + ")", stamp);
    });
  }

  RowCounts apply(StorageId table, const Layout& layout, const Changes& changes, Stamp stamp) override {
    return guarded([&] {
      const PlanRef prepared = spooler_.prepare(spool(with_states(changes.rows, changes.states)));
      if (is_empty(prepared)) return RowCounts{};
      const std::string& source = spooler_.table_of(prepared);
      const std::int64_t removed = remove(table, layout, changes, source, stamp);
      const std::int64_t written = insert(table, layout, print_row_id(changes.row_id), changes.fields,
                                          fmt::format("{} WHERE {}", source, print_column(changes.stays.id)), stamp);
      const std::int64_t rows = spooler_.rows_in(prepared);
      RowCounts counts{rows - removed, removed + written - rows, rows - written};
      if (counts.updated > 0 && changes.hidden_only) {
        counts.hidden = connection_.number(
            fmt::format("SELECT count(*) FROM {} WHERE {}", source, print_column(changes.hidden_only->id)));
      }
      return counts;
    });
  }

  void merge(const NetChange& change) override {
    join_writers();
    guarded([&] { merge_change(connection_, shared_.tables, change, shared_.optimizations); });
  }

  void undo(StorageId table, const std::vector<Stamp>& stamps) override {
    write(
        fmt::format("DELETE FROM {0} WHERE born IN {2}; "
                    "INSERT INTO {0} SELECT * EXCLUDE (died) FROM {1} WHERE died IN {2} AND born NOT IN {2}; "
                    "DELETE FROM {1} WHERE died IN {2}",
                    live_table(table), dead_table(table), print_stamps(stamps)));
  }

  void purge(StorageId table, Stamp through) override {
    shared_.tables.update(table, [&](TableFacts& facts) { facts.purged = std::max(facts.purged, through); });
    write(fmt::format("DELETE FROM {} WHERE died <= {}", dead_table(table), through));
  }

  void upgrade_times() override {
    // The old table of records goes in the same commit, so that after a crash no table is upgraded twice.
    if (!guarded([&] { return has_records_table(connection_); })) return;
    guarded([&] { drop_records_table(connection_); });
    const std::string sql =
        "SELECT table_name, column_name, data_type FROM duckdb_columns() "
        "WHERE NOT internal AND table_name GLOB '[td][0-9]*' AND data_type IN ('TIME', 'TIMESTAMP', 'HUGEINT')";
    std::map<std::string, std::map<std::string, std::string>> tables;
    for (const Row& row : guarded([&] { return connection_.fetch(sql, std::vector(3, Type::varchar())); }))
      tables[std::get<std::string>(row[0])][std::get<std::string>(row[1])] = std::get<std::string>(row[2]);
    for (const auto& [table, times] : tables) write(print_upgrade(table, times));
  }

  void commit(LogMark mark) override {
    constexpr std::int64_t kCommitsKept = 100;
    // Only a merge forgets commits, since merges run one at a time and so cannot conflict over a row.
    const std::int64_t last = shared_.database.last_commit();
    if (mark.merged > 0 && last - shared_.commits_forgotten_at > kCommitsKept) {
      guarded([&] { forget_commits_before(connection_, std::exchange(shared_.commits_forgotten_at, last)); });
    }
    // It is now too late to cancel.
    watched_.reset();
    stop_ = {};
    guarded([&] { shared_.database.commit(connection_, mark); });
    forget_at_end_ = dropped_;
    added_.clear();
  }

 private:
  void note_removal(StorageId table, Stamp stamp) {
    shared_.tables.update(table, [&](TableFacts& facts) { facts.removed = std::max(facts.removed, stamp); });
  }

  void join_writers() {
    shared_.database.require_writable();
    if (!writing_) writing_.lock();
  }

  void write(const std::string& sql) {
    join_writers();
    guarded([&] { connection_.execute(sql); });
  }

  std::int64_t insert(StorageId table, const Layout& layout, const std::string& row_id, const Columns& fields,
                      const std::string& source, Stamp stamp) {
    join_writers();
    const std::set<FieldId> wide = shared_.tables.facts(table).wide;
    shared_.tables.update(table, [&](TableFacts& facts) { facts.written = std::max(facts.written, stamp); });

    std::string targets = "id,born";
    std::string list = fmt::format("{},{}", row_id, stamp);
    for (std::size_t i = 0; i < layout.size(); ++i) {
      const auto& [field, type] = layout[i];
      std::string value = stored_value(fields[i]);
      const bool narrow = may_be_narrow(type) && !wide.contains(field);
      if (narrow) narrow_[{table, field}] = type;
      if (narrow && type.counts_nanoseconds()) {
        // DuckDB's own cast would round the nanoseconds away, where it refuses a number that is too large.
        if (type.scale > kMicrosecondScale) value = print_whole_micros(value, too_wide(table, field));
      } else if (narrow && hints_.check_widths) {
        value = fmt::format("coalesce(try_cast({0} AS BIGINT),CASE WHEN {0} IS NOT NULL THEN error('{1}') END)", value,
                            too_wide(table, field));
      }
      targets += "," + field_name(field);
      list += "," + value;
    }
    return connection_.number(
        fmt::format("INSERT INTO {} ({}) SELECT {} FROM {}", live_table(table), targets, list, source));
  }

  std::int64_t remove(StorageId table, const Layout& layout, const Changes& changes, const std::string& source,
                      Stamp stamp) {
    join_writers();
    const std::string id = print_column(changes.row_id.id);
    const std::string named = fmt::format("{} WHERE {} IS NOT NULL", source, id);
    const std::string deletion =
        fmt::format("DELETE FROM {} WHERE id IN (SELECT {} FROM {})", live_table(table), id, source);
    // RETURNING decompresses every column of each vector that has a deleted row, which scattered deletes make all.
    // It is needed if the table has fields that the change knows nothing of, such as dropped ones.
    const bool has_previous = changes.previous && layout.size() == shared_.tables.facts(table).fields.size();
    const std::string first =
        has_previous ? print_history_insert(table, layout, changes, stamp) + named : "SELECT count(*) FROM " + named;
    const std::int64_t count = connection_.number(first);
    if (count == 0) return 0;
    note_removal(table, stamp);
    const std::string move = fmt::format("WITH gone AS ({} RETURNING *) INSERT INTO {} SELECT {}, * FROM gone",
                                         deletion, dead_table(table), stamp);
    require_removed(connection_.number(has_previous ? deletion : move), count);
    return count;
  }

  template <class Action>
  std::invoke_result_t<Action> guarded(Action action) {
    if (stop_.stop_requested()) throw cancelled_error();
    return translated([&] {
      try {
        return action();
      } catch (const Failure& failure) {
        retry_if_curable(failure);
        throw;
      }
    });
  }

  void retry_if_curable(const Failure& failure) {
    const std::string_view message = failure.what();
    if (failure.type == DUCKDB_ERROR_CONVERSION && !narrow_.empty() && !std::exchange(hints_.check_widths, true)) {
      throw Retry(hints_);
    }
    const Error error = translate_error(failure.type, message);
    for (const auto& [place, type] : narrow_) {
      const std::string mark = too_wide(place.first, place.second);
      if (message.find(mark) == std::string_view::npos && error.what() != mark) continue;
      widen(place.first, place.second, type);
      throw Retry(hints_);
    }
    // Locks keep two writers from one row, so a conflict means that a column was widened after this began.
    if (failure.type == DUCKDB_ERROR_TRANSACTION && message.find("altered") != std::string_view::npos)
      throw Retry(hints_);
  }

  void widen(StorageId table, FieldId field, const Type& type) {
    watched_.reset();
    connection_.execute("ROLLBACK");
    writing_.unlock();
    if (forget_at_end_.contains(table) || std::ranges::find(added_, std::pair(table, field)) != added_.end()) {
      hints_.wide_fields.insert(field);
      return;
    }
    const std::scoped_lock alone(shared_.writers);
    const std::string action = fmt::format("ALTER {} TYPE {}", field_name(field), print_type(type));
    connection_.execute("BEGIN; " + print_alter(table, action));
    shared_.database.commit(connection_, {});
    shared_.tables.update(table, [&](TableFacts& facts) { facts.wide.insert(field); });
  }

  SharedState& shared_;
  std::stop_token stop_;
  RetryHints& hints_;
  std::shared_lock<std::shared_mutex> writing_;
  Scans scans_;
  Connection connection_;
  Spooler spooler_;
  std::optional<Monitor::Scope> watched_;
  /// These are the tables that the transaction has created or, once it has committed, those that it has dropped.
  std::set<StorageId> forget_at_end_;
  std::set<StorageId> dropped_;
  /// These are the fields that the transaction has added and not yet committed.
  std::vector<std::pair<StorageId, FieldId>> added_;
  std::map<std::pair<StorageId, FieldId>, Type> narrow_;
};

}  // namespace

std::unique_ptr<BulkTransaction> begin_transaction(SharedState& shared, const Watch& watch, RetryHints& hints,
                                                   OverlaySource overlays) {
  return translated([&] { return std::make_unique<DuckTransaction>(shared, watch, hints, std::move(overlays)); });
}

}  // namespace firn::engine::duck
