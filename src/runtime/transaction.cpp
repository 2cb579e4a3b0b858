#include "runtime/transaction.h"

#include <algorithm>
#include <set>
#include <utility>

#include "columns/column_batch.h"
#include "plan/build.h"
#include "runtime/changed_rows.h"
#include "runtime/log_entries.h"
#include "runtime/row_source.h"

namespace firn::runtime {

using namespace plan;
using engine::BulkTransaction;
using engine::Layout;
using engine::RowCounts;
using log::Durability;

namespace {

/// Fills a batch as a user must see it, with no negative zero.
void fill_batch(const RowSet& rows, const Columns& columns, ColumnBatch& batch) {
  batch.columns.clear();
  for (const Column& column : columns) {
    batch.columns.emplace_back(blank(column.type, 0)).append(*rows[column.id], &batch.strings);
    if (column.type.kind == TypeKind::Float) batch.columns.back().clear_negative_zeros();
  }
}

class ComputedRows final : public engine::RowStream {
 public:
  ComputedRows(const RowSet& rows, const Columns& columns) {
    ColumnBatch batch;
    fill_batch(rows, columns, batch);
    std::vector<Type> types;
    for (const Column& column : columns) types.push_back(column.type);
    batch.append_to(rows_, types);
    rows_.resize(rows.rows());
  }

  std::vector<Row> next() override { return std::exchange(rows_, {}); }

 private:
  std::vector<Row> rows_;
};

/// Counts a string once for each row that has it, as a Write copies it.
std::size_t bytes_of_text(const RowSet& rows, const Columns& columns) {
  std::size_t bytes = 0;
  for (const Column& column : columns) {
    if (!holds_text(column.type)) continue;
    if (const auto* texts = std::get_if<Strings>(&rows[column.id]->values)) {
      for (const StringRef& text : *texts) bytes += text.size;
    }
  }
  return bytes;
}

std::string id_text(StorageId table) { return std::to_string(raw(table)); }

class RuntimeTransaction final : public engine::Transaction {
 public:
  RuntimeTransaction(const Parts& parts, const Watch& watch, const engine::Retry& previous)
      : parts_(parts),
        reader_(parts.tiers, watch,
                previous.hints.has_value() ? std::any_cast<engine::RetryHints>(previous.hints) : engine::RetryHints{}),
        source_(parts, reader_) {}

  ~RuntimeTransaction() override {
    reader_.end_bulk();
    if (!is_committed_ && has_bulk_writes()) abandon();
  }
  RuntimeTransaction(const RuntimeTransaction&) = delete;
  RuntimeTransaction& operator=(const RuntimeTransaction&) = delete;

  std::unique_ptr<engine::RowStream> query(const PlanRef& plan) override {
    const std::optional<RowSet> rows = source_.of_query(plan);
    return rows ? std::make_unique<ComputedRows>(*rows, plan->columns) : reader_.bulk().query(plan);
  }

  std::unique_ptr<engine::RowStream> query_change(const PlanRef& plan, std::int64_t causes) override {
    const std::optional<RowSet> rows = source_.of_refresh({.rows = plan, .causes = causes});
    return rows ? std::make_unique<ComputedRows>(*rows, plan->columns) : query(plan);
  }

  void stream(const PlanRef& plan, ColumnBatch& batch, const engine::BatchSink& sink) override {
    const std::optional<RowSet> rows = source_.of_query(plan);
    if (!rows) return reader_.bulk().stream(plan, batch, sink);
    fill_batch(*rows, plan->columns, batch);
    if (rows->rows() > 0) sink(batch);
  }

  std::int64_t write_parquet(const PlanRef& rows, const ParquetOutput& file) override {
    source_.pin_bulk();
    return reader_.bulk().write_parquet(rows, file);
  }

  std::int64_t create_table(StorageId table, const Layout& layout, const PlanRef& rows, Stamp stamp) override {
    created_.insert(table);
    reader_.add_own_bulk_write(table, stamp);
    const std::int64_t count = bulk_for_write().create_table(table, layout, rows, stamp);
    parts_.tiers.recent.add_rows(table, count);
    return count;
  }

  void drop_table(StorageId table) override {
    entries_.emplace_back(Drop{table});
    records_.push_back({kPurgedRecord, id_text(table)});
  }

  void add_field(StorageId table, const engine::StoredField& field, const ExprRef& initial) override {
    bulk_after_merge(table).add_field(table, field, initial);
    parts_.tiers.recent.evict(table);
    is_reshaped_ = true;
  }

  void widen_field(StorageId table, const engine::StoredField& field) override {
    bulk_for_write().widen_field(table, field);
    is_reshaped_ = true;
  }

  std::int64_t append(StorageId table, const Layout& layout, const PlanRef& rows, Stamp stamp) override {
    const std::optional<RowSet> known = rows->columns.size() == layout.size() ? source_.of_insert(rows) : std::nullopt;
    if (known && writes_behind(*known, rows->columns)) {
      if (const auto changed = added_rows(store(), table, layout, rows->columns, *known, stamp))
        return keep(*changed).inserted;
    }
    BulkTransaction& bulk = bulk_for_write();
    reader_.add_own_bulk_write(table, stamp);
    const PlanRef source = known ? bulk.offer(known->block(rows->columns), rows->columns) : rows;
    return note_bulk_write(table, stamp, {bulk.append(table, layout, source, stamp)}).inserted;
  }

  RowCounts apply(StorageId table, const Layout& layout, const Changes& given, Stamp stamp) override {
    PlanRef rows = given.rows;
    std::optional<RowSet> known;
    if (given.previous) known = given.causes ? source_.of_refresh(given) : source_.of_update(rows);
    if (known && writes_behind(*known, rows->columns)) {
      if (const auto changed = changed_rows(store(), table, layout, given, *known, stamp)) return keep(*changed);
    }
    // A later stage of a large refresh is likely to need the merge too, and could then only start again.
    if (!known && given.causes) reader_.hints().merges_first = true;
    BulkTransaction& bulk = bulk_after_merge(table);
    Changes changes = given;
    changes.rows = known ? bulk.offer(known->block(rows->columns), rows->columns) : rows;
    reader_.add_own_bulk_write(table, stamp);
    return note_bulk_write(table, stamp, bulk.apply(table, layout, changes, stamp));
  }

  void undo(StorageId table, const std::vector<Stamp>& stamps) override {
    std::ranges::sort(undos_.emplace_back(Undo{table, stamps}).stamps);
  }

  void purge(StorageId table, Stamp through) override {
    entries_.emplace_back(Purge{table, through});
    records_.push_back({kPurgedRecord, id_text(table), std::to_string(through)});
  }

  void upgrade_times() override { bulk_for_write().upgrade_times(); }

  void prepare() override {
    if (std::exchange(is_prepared_, true)) return;
    // A new column cannot be taken back, so it waits until nothing but the disk can fail the commit.
    if (!is_reshaped_) commit_bulk();
    if (!reader_.own_writes().empty() && !is_reshaped_) parts_.merger.make_room();
    if (parts_.tiers.logged.needs_payload()) payload_ = encode_entries(entries_);
  }

  bool join(Transaction& other) override {
    auto& own = dynamic_cast<RuntimeTransaction&>(other);
    if (is_reshaped_ || own.is_reshaped_ || !undos_.empty() || !own.undos_.empty()) return false;
    joined_.push_back(&own);
    return true;
  }

  void commit(std::vector<engine::Record> records) override { end(std::move(records), Durability::Synced); }
  void commit_unsynced(std::vector<engine::Record> records) override { end(std::move(records), Durability::Written); }
  void suspend(std::vector<engine::Record> records) override { end(std::move(records), Durability::Deferred); }

  // The column store may filter stored rows by a join's keys before an expression meets them, which it cannot do for
  // unmerged ones. Whether a statement fails should not depend on when the last merge was.
  void reconsider(const Error& error) override {
    if (!error.code().is_data_exception() || !reader_.has_read_unmerged() || reader_.hints().has_merged_for_error)
      return;
    reader_.end_bulk();
    try {
      parts_.merger.merge();
    } catch (const Error&) {
      return;  // The first error stands.
    }
    reader_.hints().has_merged_for_error = true;
    throw engine::Retry(reader_.hints());
  }

 private:
  /// How far the transaction's bulk writes have got. A commit of the column store that failed may still have stored
  /// them.
  enum class BulkState : std::uint8_t { Unwritten, Written, MaybeStored, Stored };

  [[nodiscard]] engine::ColumnStore& store() const { return parts_.tiers.store; }
  [[nodiscard]] bool writes_behind(const RowSet& rows, const Columns& columns) const {
    return parts_.optimizations.has(Optimization::WriteBehind) &&
           bytes_of_text(rows, columns) <= parts_.budgets.capacity().bytes;
  }
  [[nodiscard]] bool has_bulk_writes() const { return bulk_state_ != BulkState::Unwritten; }

  RowCounts keep(const ChangedRows& changed) {
    if (!changed.write) return {};
    reader_.add_own_write(changed.write);
    entries_.emplace_back(changed.write);
    return changed.counts;
  }

  RowCounts note_bulk_write(StorageId table, Stamp stamp, RowCounts counts) {
    if (counts.inserted + counts.updated + counts.deleted > 0 && !created_.contains(table))
      unfinished_.push_back({table, {stamp}});
    growth_[table] += counts.inserted - counts.deleted;
    return counts;
  }

  void merge_first() {
    parts_.merger.merge();
    reader_.renew_bulk();
    has_merged_ = true;
  }

  /// Returns the column store's transaction, for a write.
  BulkTransaction& bulk_for_write() {
    if (reader_.hints().merges_first && !has_bulk_writes() && !has_merged_) merge_first();
    source_.pin_bulk();
    bulk_state_ = BulkState::Written;
    return reader_.bulk();
  }

  /// Returns the column store's transaction, for a write that needs all of the table's rows to be in the column store.
  BulkTransaction& bulk_after_merge(StorageId table) {
    const bool has_own = std::ranges::count(reader_.own_writes(), table, &Write::table) > 0;
    if (has_own || (!has_merged_ && reader_.has_unmerged(table))) {
      reader_.hints().merges_first = true;
      reader_.hints().many_rows = reader_.hints().many_rows || has_own;
      if (has_own || has_bulk_writes()) throw engine::Retry(reader_.hints());
    }
    return bulk_for_write();
  }

  void commit_bulk() {
    if (bulk_state_ == BulkState::Written) {
      if (!reader_.has_bulk()) throw internal_error("A bulk write has lost its transaction.");
      log::Records intents;
      for (const Undo& write : unfinished_) {
        intents.push_back({kUnfinishedRecord, std::to_string(write.stamps.front()), id_text(write.table)});
        records_.push_back({kUnfinishedRecord, intents.back().key});
      }
      const log::Position needed =
          intents.empty() ? 0 : parts_.tiers.logged.add(std::move(intents), {}, {}, Durability::Synced);
      bulk_state_ = BulkState::MaybeStored;
      reader_.bulk().commit({.needed = needed});
      bulk_state_ = BulkState::Stored;
    }
    reader_.end_bulk();
  }

  void end(log::Records records, Durability durability) {
    prepare();
    commit_bulk();
    Entries entries;
    std::string payload = std::move(payload_);
    joined_.insert(joined_.begin(), this);
    for (RuntimeTransaction* each : joined_) {
      std::ranges::copy(each->records_, std::back_inserter(records));
      std::ranges::copy(each->entries_, std::back_inserter(entries));
      if (each != this) payload += each->payload_;
    }
    if (!undos_.empty()) roll_back(parts_, undos_, {});
    parts_.tiers.logged.add(std::move(records), std::move(entries), std::move(payload), durability);
    for (RuntimeTransaction* each : joined_) each->note_commit();
  }

  void note_commit() {
    is_committed_ = true;
    for (const auto& [table, rows] : growth_) parts_.tiers.recent.add_rows(table, rows);
    for (const Entry& entry : entries_) {
      if (const auto* drop = std::get_if<Drop>(&entry)) parts_.indexes.forget(drop->table);
    }
  }

  /// Takes back whatever the column store has of a transaction that did not reach the log.
  void abandon() noexcept {
    Entries drops;
    for (const StorageId table : created_) {
      parts_.indexes.forget(table);
      parts_.tiers.recent.forget(table);
      if (bulk_state_ == BulkState::Stored) drops.emplace_back(Drop{table});
    }
    if (bulk_state_ == BulkState::Written) return;
    std::erase_if(records_, [](const log::Record& record) { return record.kind != kUnfinishedRecord; });
    roll_back(parts_, unfinished_, std::move(records_));
    if (!drops.empty()) parts_.tiers.logged.defer({}, std::move(drops));
  }

  const Parts& parts_;
  TableReader reader_;
  RowSource source_;

  /// These go into the transaction's frame of the log.
  Entries entries_;
  std::string payload_;
  log::Records records_;
  std::vector<Undo> undos_;
  std::vector<RuntimeTransaction*> joined_;

  std::set<StorageId> created_;
  /// The bulk writes to tables that were there before.
  std::vector<Undo> unfinished_;
  std::map<StorageId, std::int64_t> growth_;
  BulkState bulk_state_ = BulkState::Unwritten;
  bool has_merged_ = false;
  bool is_reshaped_ = false;
  bool is_prepared_ = false;
  bool is_committed_ = false;
};

}  // namespace

void roll_back(const Parts& parts, const std::vector<Undo>& undos, log::Records records) {
  if (undos.empty()) return;
  // An index is taken back while the writes are still among the recent changes. The second call catches a build that
  // began in between.
  for (const Undo& undo : undos) parts.indexes.undo(undo);
  parts.tiers.logged.defer(std::move(records), Entries(undos.begin(), undos.end()));
  for (const Undo& undo : undos) parts.indexes.undo(undo);
}

std::unique_ptr<engine::Transaction> begin_transaction(const Parts& parts, const Watch& watch,
                                                       const engine::Retry& previous) {
  return std::make_unique<RuntimeTransaction>(parts, watch, previous);
}

}  // namespace firn::runtime
