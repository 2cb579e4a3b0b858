#include "engine/trino/transaction.h"

#include <fmt/core.h>

#include <utility>

#include "columns/column_batch.h"
#include "engine/trino/placement.h"
#include "engine/trino/refresh_plans.h"
#include "engine/trino/staging.h"
#include "plan/build.h"
#include "types/convert.h"
#include "types/time_zone.h"

namespace firn::engine::trino {

using namespace plan;

namespace {

/// A refresh tries to fetch its change if it has no more causes than this, or its table no more rows.
constexpr std::int64_t kMostRowsToFetch = 500;

/// The counts of a change that has been computed.
struct Tally {
  std::int64_t removed, written, hidden;
  std::pair<std::int64_t, std::int64_t> ids;
};

/// What the next attempt should do otherwise.
struct TrinoRetryHints {
  /// Whether an insert's commit has lost to other inserts too often.
  bool takes_turns = false;
  /// Fields that need a column of nanoseconds, in tables that the transaction itself makes or alters.
  std::set<FieldId> fine_fields;
};

const TrinoRetryHints* hints_in(const Retry& retry) { return std::any_cast<TrinoRetryHints>(&retry.hints); }

class TrinoTransaction final : public Transaction {
 public:
  TrinoTransaction(SharedState& shared, const Watch& watch, const Retry& previous)
      : shared_(shared),
        inventory_(shared.inventory),
        hints_(hints_in(previous) != nullptr ? *hints_in(previous) : TrinoRetryHints{}),
        writer_(shared, watch),
        staging_(shared, writer_, hints_in(previous) != nullptr ? Retry() : previous) {}

  ~TrinoTransaction() override {
    for (auto& [id, table] : before_) inventory_.set_table(id, std::move(table));
  }
  TrinoTransaction(const TrinoTransaction&) = delete;
  TrinoTransaction& operator=(const TrinoTransaction&) = delete;

  std::unique_ptr<RowStream> query(const PlanRef& plan) override {
    return reads_table(plan) ? staging_.query(plan) : staging_.local().query(plan);
  }

  void stream(const PlanRef& plan, ColumnBatch& batch, const BatchSink& sink) override {
    if (!reads_table(plan)) return staging_.local().stream(plan, batch, sink);
    const std::unique_ptr<RowStream> pages = query(plan);
    batch.columns.resize(plan->columns.size());
    for (std::vector<Row> rows = pages->next(); !rows.empty(); rows = pages->next()) {
      for (const Row& row : rows) batch.add(row);
      sink(batch);
    }
  }

  std::int64_t write_parquet(const PlanRef& rows, const ParquetOutput& file) override {
    if (!reads_table(rows)) return staging_.local().write_parquet(rows, file);
    const auto open = [this, sql = staging_.query_of(rows), types = types_of(rows->columns)]() -> Feed::Next {
      return [pages = std::shared_ptr(writer_.client().query(sql, types)), page = std::vector<Row>(),
              at = std::size_t{0}](Row& row) mutable {
        if (at == page.size()) std::tie(page, at) = std::pair(pages->next(), 0);
        if (!page.empty()) row = std::move(page[at++]);
        return !page.empty();
      };
    };
    const FileSource fed{.format = FileSource::Format::Fed,
                         .feed = std::make_shared<Feed>(Feed{types_of(rows->columns), open})};
    return staging_.local().write_parquet(make(FileScan{fed}, fresh_like(rows->columns)), file);
  }

  std::int64_t create_table(StorageId id, const Layout& layout, const PlanRef& rows, Stamp stamp) override {
    Table table{inventory_.new_name(fmt::format("t{}", raw(id)))};
    for (const auto& [field, type] : layout)
      table.columns[field] = {field_name(field), type, type.has_time_of_day() && hints_.fine_fields.contains(field)};
    writer_.register_table(table.name);
    before_[id] = std::nullopt;
    entries_.reshaped.insert(id);
    inventory_.set_table(id, table);
    bool exists = false;
    const auto fill = [&](const Sql& query, const Numbering& numbering) {
      const auto statement = [&](const Writing& writing) {
        const Sql added = new_rows(writing, query, rows, numbering);
        return exists ? print_insert(writing, added) : print_create(writing.table.name, added);
      };
      const std::int64_t count = with_room(id, [&] { return write_rows(id, layout, stamp, {statement, numbering}); });
      exists = true;
      return count;
    };
    const std::int64_t count = staging_.write(rows, fill);
    if (!exists) fill(staging_.query_of(empty(merge({}, rows->columns))), {});
    return count;
  }

  void drop_table(StorageId id) override {
    if (inventory_.has_table(id)) entries_.dropped.insert(id);
  }

  void add_field(StorageId id, const StoredField& field, const ExprRef& initial) override {
    const Value& value = std::get<Literal>(initial->node).value;
    const bool is_fine = field.type.has_time_of_day() && !is_null(value) &&
                         wall_time(std::get<Int128>(value), field.type.kind, kUtc).nanos != 0;
    add_column(id, field.id, {field_name(field.id), field.type, is_fine},
               is_null(value) ? "" : print_as(initial, field.type));
  }

  // Iceberg cannot turn a BIGINT into a DECIMAL, and readers may be using the old column, so the values move.
  void widen_field(StorageId id, const StoredField& field) override {
    const Table table = inventory_.table(id);
    const auto old = table.columns.find(field.id);
    if (old == table.columns.end() || field.type.precision <= Type::counter().precision ||
        print_type(old->second.type) == print_type(field.type))
      return;
    add_column(id, field.id, {old->second.name + "_wide", field.type}, old->second.name);
  }

  std::int64_t append(StorageId id, const Layout& layout, const PlanRef& rows, Stamp stamp) override {
    return staging_.write(rows, [&](const Sql& query, const Numbering& numbering) {
      const auto statement = [&](const Writing& writing) {
        return print_insert(writing, new_rows(writing, query, rows, numbering));
      };
      return with_room(id, [&] { return write_in_turn(id, layout, stamp, true, {statement, numbering}); });
    });
  }

  RowCounts apply(StorageId id, const Layout& layout, const Changes& changes, Stamp stamp) override {
    Columns needed = merge({changes.row_id, changes.stays}, changes.fields);
    if (changes.hidden_only) needed = merge(needed, {*changes.hidden_only});
    const PlanRef rows = keep(with_states(changes.rows, changes.states), needed);
    if (!changes.causes) return apply_kept(id, layout, changes, staging_.keep(rows), stamp);
    writer_.set_join_order(JoinOrder::AsWritten);
    const RowCounts counts = apply_refresh(id, layout, changes, rows, stamp);
    writer_.set_join_order(JoinOrder::ByStatistics);
    return counts;
  }

  void undo(StorageId id, const std::vector<Stamp>& stamps) override {
    entries_.scheduled.push_back(
        {inventory_.new_name("cleanup"), inventory_.table(id).name, {stamps.begin(), stamps.end()}});
  }

  void purge(StorageId id, Stamp through) override { entries_.needs[id].purge_through = through; }

  // Iceberg's columns still count microseconds (see StoredColumn), so only the local database has anything to upgrade.
  void upgrade_times() override {
    const std::unique_ptr<Transaction> local = shared_.local.begin({});
    local->upgrade_times();
    local->commit({});
  }

  void commit(std::vector<Record> records) override {
    writer_.commit(std::move(entries_), records);
    entries_ = {};
    before_.clear();
  }

 private:
  /// A statement that writes rows, and the way in which it numbers them.
  struct Printing {
    std::function<Sql(const Writing&)> print;
    Numbering numbering;
  };
  using Turns = std::shared_timed_mutex;

  /// `rows` may have a leading column of ids.
  static Sql new_rows(const Writing& writing, const Sql& query, const PlanRef& rows, const Numbering& numbering) {
    const std::size_t fields = writing.layout.size();
    return print_new_rows(writing, query, last_columns(rows, fields),
                          rows->columns.size() > fields ? std::optional(rows->columns.front()) : std::nullopt,
                          numbering);
  }

  RowCounts apply_refresh(StorageId id, const Layout& layout, const Changes& changes, const PlanRef& rows,
                          Stamp stamp) {
    const std::int64_t causes = changes.causes.value();
    const auto [folded, constants] = fold_flags(rows);
    const TableRows table_rows = [&](const Scan& scan) { return inventory_.count_rows(scan.state.value().storage); };
    const PlanRef change = with_change_as_build_side(without_small_lookups(folded, table_rows), table_rows, causes);
    // The only constant that a row id can be is NULL.
    if (constants.contains(changes.row_id.id) && is_constant(replace_columns(ref(changes.stays), constants), true))
      return {.inserted = append(id, layout, keep(change, changes.fields), stamp)};
    const bool seems_small = std::min(causes, inventory_.count_rows(id)) <= kMostRowsToFetch;
    return apply_kept(id, layout, changes, seems_small ? staging_.fetch_or_keep(change) : staging_.keep(change), stamp);
  }

  RowCounts apply_kept(StorageId id, const Layout& layout, const Changes& changes, const Staging::Kept& kept,
                       Stamp stamp) {
    const auto& [rows, count] = kept;
    if (count == 0) return {};
    const Tally tally = tally_of(rows, changes);
    const Columns row = merge({changes.row_id}, changes.fields);
    const Sql staying = staging_.query_of(keep(filter(rows, ref(changes.stays)), row));
    const Sql gone = staging_.query_of(keep(filter(rows, is_not_null(ref(changes.row_id))), {changes.row_id}));
    const Numbering numbering = Numbering::of_unordered(count, count - tally.removed);
    const auto statement = [&](const Writing& writing) {
      const Sql added = print_new_rows(writing, staying, changes.fields, changes.row_id, numbering);
      return tally.removed == 0 ? print_insert(writing, added) : print_merge(writing, added, gone, tally.ids);
    };
    if (with_room(id, [&] { return write_in_turn(id, layout, stamp, tally.removed == 0, {statement, numbering}); }) !=
        tally.removed + tally.written)
      throw internal_error("A change removes a row twice, or one that is not there.");
    // The write has counted the removed rows as new ones.
    inventory_.count_rows(id, -2 * tally.removed);
    return {count - tally.removed, tally.removed + tally.written - count, count - tally.written, tally.hidden};
  }

  /// Runs a write. If a time in it has nanoseconds that the table has no column for, the next attempt will find one.
  std::int64_t with_room(StorageId id, const std::function<std::int64_t()>& write) {
    const bool is_reshaped = before_.contains(id);
    for (const FieldId field : is_reshaped ? hints_.fine_fields : std::set<FieldId>()) add_nanoseconds(id, field);
    try {
      return write();
    } catch (const Error& error) {
      if (error.code() != errc::kNoRoomForNanoseconds) throw;
      const auto field = static_cast<FieldId>(std::stoi(error.what()));
      if (is_reshaped) {
        hints_.fine_fields.insert(field);
      } else {
        // Other transactions may write to the new column at once, so it must outlast this attempt.
        add_nanoseconds(id, field);
        inventory_.commit({.reshaped = {id}}, {});
      }
      throw Retry(hints_);
    }
  }

  void add_nanoseconds(StorageId id, FieldId field) {
    const std::shared_ptr<Turns> turns = inventory_.turns_of(inventory_.table(id).name);
    const auto alone = wait_for_turn<std::unique_lock<Turns>>(*turns, writer_.client().watch().stop);
    Table table = inventory_.table(id);
    const auto column = table.columns.find(field);
    if (column == table.columns.end() || !column->second.type.has_time_of_day() || column->second.has_nanoseconds)
      return;
    writer_.execute(print_nanoseconds_column(inventory_.qualified(table.name), column->second));
    column->second.has_nanoseconds = true;
    inventory_.set_table(id, std::move(table));
  }

  std::int64_t write_rows(StorageId id, const Layout& layout, Stamp stamp, const Printing& statement) {
    RowIds::Lease ids(shared_.row_ids);
    const std::int64_t count = writer_.execute(statement.print({inventory_.target(id), layout, stamp, ids.last()}));
    entries_.last_row_id = std::max(entries_.last_row_id, ids.use(statement.numbering.highest(count)));
    inventory_.count_rows(id, count);
    ++entries_.needs[id].writes;
    return count;
  }

  std::int64_t write_in_turn(StorageId id, const Layout& layout, Stamp stamp, bool only_inserts,
                             const Printing& statement) {
    const std::string name = inventory_.table(id).name;
    const std::shared_ptr<Turns> turns = inventory_.turns_of(name);
    const std::stop_token& stop = writer_.client().watch().stop;
    const bool shares = only_inserts && !hints_.takes_turns;
    const auto shared = shares ? wait_for_turn<std::shared_lock<Turns>>(*turns, stop) : std::shared_lock<Turns>();
    const auto alone = shares ? std::unique_lock<Turns>() : wait_for_turn<std::unique_lock<Turns>>(*turns, stop);
    const bool is_first = stamps_.insert(stamp).second;
    if (is_first) writer_.register_rows(name, stamp);
    try {
      const std::int64_t count = write_rows(id, layout, stamp, statement);
      if (is_first && count == 0) {
        writer_.unregister_rows();
        stamps_.erase(stamp);
      }
      return count;
    } catch (const Failure& failure) {
      // The next attempt has another stamp, and this one is void whether or not it went in.
      if (failure.name == "ICEBERG_COMMIT_ERROR" && !std::exchange(hints_.takes_turns, true)) throw Retry(hints_);
      throw;
    }
  }

  Tally tally_of(const PlanRef& rows, const Changes& changes) {
    const auto where = [](const Column& column) {
      return assign(if_else(ref(column), boolean(true), null_of(Type::boolean())));
    };
    const Assignment stays = where(changes.stays);
    const Assignment hidden = changes.hidden_only ? where(*changes.hidden_only) : assign(null_of(Type::boolean()));
    const auto of = [](AggregateFunction function, const Column& column) {
      return AggregateCall{function, {ref(column)}, Type::counter()};
    };
    using enum AggregateFunction;
    const PlanRef totals = aggregate(extend(rows, {stays, hidden}), {},
                                     {of(Count, changes.row_id), of(Count, stays.column), of(Count, hidden.column),
                                      of(Min, changes.row_id), of(Max, changes.row_id)});
    const Row row = query(totals)->drain().at(0);
    const auto number = [&](std::size_t i) { return is_null(row[i]) ? 0 : as_int64(row[i]); };
    return {number(0), number(1), number(2), {number(3), number(4)}};
  }

  void add_column(StorageId id, FieldId field, const StoredColumn& column, const Sql& value) {
    Table table = inventory_.table(id);
    const std::shared_ptr<Turns> turns = inventory_.turns_of(table.name);
    const auto alone = wait_for_turn<std::unique_lock<Turns>>(*turns, writer_.client().watch().stop);
    for (const Sql& statement : print_new_column(inventory_.qualified(table.name), field, column, value))
      writer_.execute(statement);
    before_.try_emplace(id, table);
    entries_.reshaped.insert(id);
    table.columns[field] = column;
    inventory_.set_table(id, std::move(table));
  }

  SharedState& shared_;
  Inventory& inventory_;
  TrinoRetryHints hints_;
  Writer writer_;
  Staging staging_;
  InventoryChange entries_;
  std::set<Stamp> stamps_;
  /// What to put back in the inventory, until a commit.
  std::map<StorageId, std::optional<Table>> before_;
};

}  // namespace

std::unique_ptr<Transaction> begin_transaction(SharedState& shared, const Watch& watch, const Retry& previous) {
  return std::make_unique<TrinoTransaction>(shared, watch, previous);
}

}  // namespace firn::engine::trino
