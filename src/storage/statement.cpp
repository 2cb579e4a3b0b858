#include "storage/statement.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "bind/clustering.h"
#include "plan/build.h"
#include "storage/reload.h"
#include "storage/transaction.h"

namespace firn::storage {

namespace {

plan::PlanRef in_order(const catalog::Relation& table, const plan::PlanRef& rows, const catalog::Catalog& catalog,
                       const Store& store) {
  const bool clusters =
      store.optimizations().has(Optimization::Clustering) && rows->columns.size() == table.fields.size();
  return clusters ? bind::clustered(catalog, table, table.fields, rows) : rows;
}

}  // namespace

Target Target::of(const catalog::Relation& table) {
  Target target{.id = table.id, .temporary = table.is_temporary()};
  for (const catalog::Field& field : table.fields) target.layout.push_back({field.id, field.type});
  return target;
}

plan::PlanRef scan_of(const plan::PlanRef& scan, const Version& version) {
  plan::Scan resolved = std::get<plan::Scan>(scan->node);
  resolved.state = version.state;
  return plan::scan_knowing(plan::make(std::move(resolved), scan->columns), version.constants);
}

plan::PlanRef stored_rows(const engine::Layout& layout, const Version& version) {
  plan::Scan scan{version.table};
  plan::Columns columns;
  for (const auto& [id, type] : layout) {
    scan.fields.push_back(id);
    columns.push_back(plan::Column::fresh(type));
  }
  scan.fields.push_back(kRowIdField);
  columns.push_back(plan::Column::fresh(Type::counter()));
  return scan_of(plan::make(std::move(scan), std::move(columns)), version);
}

void absorb(PendingChange& earlier, const PendingChange& later) {
  std::vector<Stamp> stamps = std::move(earlier.stamps);
  stamps.insert(stamps.end(), later.stamps.begin(), later.stamps.end());
  const PendingChange before = std::exchange(earlier, later);
  earlier.stamps = std::move(stamps);
  std::ranges::copy(before.statements, std::back_inserter(earlier.statements));
  if (later.replaced) return;
  earlier.replaced = before.replaced;
  earlier.added += before.added;
  earlier.removed += before.removed;
  earlier.updated += before.updated;
  earlier.hidden += before.hidden;
}

Statement::Statement(Transaction& transaction, Watch watch, engine::Retry previous)
    : transaction_(transaction),
      store_(transaction.store_),
      watch_(std::move(watch)),
      previous_(std::move(previous)),
      now_(store_.settled_now()),
      read_point_(store_.ledger().read_point(transaction.changes_, versions_)),
      resolve_([this](const plan::PlanRef& node) { return resolve(node); }) {}

Statement::~Statement() {
  engine_transaction_.reset();
  for (const auto& [table, stamp] : stamps_) store_.ledger().abandon_stamp(table, stamp);
}

const catalog::Catalog& Statement::catalog() const { return *read_point_.catalog; }
Instant Statement::now() const { return std::max(now_, read_point_.time); }

void Statement::pin(Instant time) { pins_.push_back(store_.ledger().pin(time)); }

engine::Transaction& Statement::engine_transaction() {
  if (!engine_transaction_) engine_transaction_ = store_.engine().begin(watch_, previous_);
  return *engine_transaction_;
}

const Version& Statement::version_before(ObjectId table) {
  if (const auto known = versions_.find(table); known != versions_.end()) return known->second;
  if (const auto version = store_.ledger().version_at(table, read_point_.time)) return versions_[table] = *version;
  const auto* relation = catalog().get<catalog::Relation>(table);
  if (relation == nullptr || relation->kind() != catalog::RelationKind::DynamicTable) {
    throw compilation_error(errc::kNoSuchRelation, "A table was dropped while the statement was starting.");
  }
  throw Error(errc::kNotInitialized,
              fmt::format("Dynamic Table '{}' is not initialized. Please run a manual refresh or wait for a scheduled "
                          "refresh before querying.",
                          catalog().qualified_name(*relation)));
}

plan::TableState Statement::state_after(ObjectId table) {
  const auto change = commit_.changes.find(table);
  if (change == commit_.changes.end()) return version_before(table).state;
  return store_.ledger().state_after(table, change->second);
}

plan::PlanRef Statement::resolve(const plan::PlanRef& node) {
  const auto* scan = node->as<plan::Scan>();
  if (scan == nullptr) return node;
  const plan::PlanRef rows = scan->state ? node : scan_of(node, version_before(scan->table));
  return std::ranges::any_of(scan->fields, catalog::is_commit_time) ? store_.commit_times().supply(rows) : rows;
}

// Rows that are read may leave the process before the statement ends, as in a file.
engine::Transaction& Statement::reading_transaction() {
  store_.engine().sync();
  return engine_transaction();
}

std::unique_ptr<engine::RowStream> Statement::query(const plan::PlanRef& plan) {
  return reading_transaction().query(resolve_(plan));
}

std::vector<Row> Statement::fetch_all(const plan::PlanRef& plan) { return query(plan)->drain(); }

void Statement::stream(const plan::PlanRef& plan, ColumnBatch& batch, const engine::BatchSink& sink) {
  reading_transaction().stream(resolve_(plan), batch, sink);
}

template <class Write>
RowCounts Statement::write(const Target& table, std::optional<StorageId> replacement, Write action, bool keeps_ids) {
  const StorageId storage = replacement ? *replacement : state_after(table.id).storage;
  const Stamp stamp = stamps_.emplace_back(table.id, store_.ledger().open_stamp(table.id)).second;
  const RowCounts counts = action(storage, stamp);
  const PendingChange change{
      .owner = table.owner,
      .temporary = table.temporary,
      .storage = storage,
      .replaced = replacement.has_value(),
      .stamps = {stamp},
      .statements = watch_.query_id.empty() ? std::vector<std::string>{} : std::vector{watch_.query_id},
      .added = counts.inserted + counts.updated,
      .removed = counts.deleted + counts.updated,
      .updated = counts.updated + (keeps_ids ? counts.inserted : 0),
      .hidden = counts.hidden,
      .data_timestamp = table.data_timestamp,
      .constants = table.constants,
      .offsets = table.offsets,
      .has_commit_times = !table.layout.empty() && catalog::is_commit_time(table.layout.back().id)};
  if (change.replaced || table.has_new_constants || change.added + change.removed > 0) {
    absorb(commit_.changes[table.id], change);
  } else {
    // Nothing changed, so no version is made, and the table's consumers find nothing to do.
    store_.ledger().abandon_stamp(table.id, stamp);
    stamps_.pop_back();
  }
  return counts;
}

std::int64_t Statement::append(const Target& table, const plan::PlanRef& rows) {
  const auto add = [&](StorageId storage, Stamp stamp) {
    return RowCounts{engine_transaction().append(storage, table.layout, resolve_(rows), stamp)};
  };
  return write(table, std::nullopt, add).inserted;
}

std::int64_t Statement::append(const catalog::Relation& table, const plan::PlanRef& rows) {
  return append(Target::of(table), in_order(table, rows, catalog(), store_));
}

std::int64_t Statement::replace(const Target& table, const plan::PlanRef& rows) {
  const auto fill = [&](StorageId storage, Stamp stamp) {
    return RowCounts{engine_transaction().create_table(storage, table.layout, resolve_(rows), stamp)};
  };
  return write(table, created_.emplace_back(store_.new_storage_id()), fill, rows->columns.size() > table.layout.size())
      .inserted;
}

RowCounts Statement::apply(const Target& table, plan::Changes changes) {
  if (reads_commit_times_) {
    // The commit times differ from one refresh to the next, so the plan is a new one each time.
    changes.rows = plan::with_states(changes.rows, std::exchange(changes.states, {}));
    changes.compiled = nullptr;
    changes.measures = nullptr;
  }
  if (changes.states.empty()) changes.rows = resolve_(changes.rows);
  return write(table, std::nullopt, [&](StorageId storage, Stamp stamp) {
    return engine_transaction().apply(storage, table.layout, changes, stamp);
  });
}

std::int64_t Statement::replace(const catalog::Relation& table, const plan::PlanRef& rows) {
  return replace(Target::of(table), in_order(table, rows, catalog(), store_));
}

std::int64_t Statement::overwrite(const catalog::Relation& table, const plan::PlanRef& rows) {
  const Version& old = version_before(table.id);
  const std::optional<plan::Changes> changes =
      changes_of_reload(catalog(), table, old, in_order(table, rows, catalog(), store_));
  if (!changes) return replace(table, rows);
  const RowCounts counts = apply(Target::of(table), *changes);
  return old.rows + counts.inserted - counts.deleted;
}

void Statement::net_reload(ObjectId id, const Version& committed, PendingChange& change) {
  const auto* table = catalog().get<catalog::Relation>(id);
  if (table == nullptr || !table->has_rows() || version_before(id).rows == 0) return;
  const engine::Layout layout = Target::of(*table).layout;
  const plan::PlanRef reloaded = stored_rows(layout, version_before(id));
  const plan::PlanRef rows = plan::keep(reloaded, {reloaded->columns.begin(), reloaded->columns.end() - 1});
  const std::optional<plan::Changes> changes = changes_of_reload(catalog(), *table, committed, rows);
  if (!changes) return;
  const Stamp stamp = stamps_.emplace_back(id, store_.ledger().open_stamp(id)).second;
  const RowCounts counts = engine_transaction().apply(committed.state.storage, layout, *changes, stamp);
  change.storage = committed.state.storage;
  change.replaced = false;
  change.stamps.push_back(stamp);
  change.added = counts.inserted + counts.updated;
  change.removed = counts.deleted + counts.updated;
  change.updated = counts.updated;
}

std::vector<Version> Statement::pin_each_storage(ObjectId table) {
  pin(Instant::min());
  return store_.ledger().last_version_per_storage(table, Instant::min(), Instant::max());
}

void Statement::add_field(ObjectId table, const engine::StoredField& field, const plan::ExprRef& initial) {
  for (const Version& version : pin_each_storage(table))
    engine_transaction().add_field(version.state.storage, field, initial);
}

void Statement::widen_field(ObjectId table, const engine::StoredField& field) {
  for (const Version& version : pin_each_storage(table)) engine_transaction().widen_field(version.state.storage, field);
}

void Statement::move_offset(const catalog::Relation& stream, std::optional<Instant> offset) {
  write({.id = stream.id, .temporary = stream.is_temporary(), .data_timestamp = offset}, StorageId{},
        [](StorageId /*none*/, Stamp /*stamp*/) { return RowCounts{}; });
}

void Statement::set_constants(Target table) {
  if (commit_.changes.contains(table.id)) return;
  table.has_new_constants = true;
  write(table, std::nullopt, [](StorageId /*same*/, Stamp /*stamp*/) { return RowCounts{}; });
}

void Statement::discard(ObjectId stage) {
  write(Target{stage}, StorageId{}, [](StorageId /*none*/, Stamp /*stamp*/) { return RowCounts{}; });
}

std::vector<engine::Record> Statement::notes(std::string_view kind) const {
  std::vector<engine::Record> records = store_.engine().records(kind);
  for (const engine::Record& own : transaction_.deferred_.notes) {
    if (own.kind != kind) continue;
    std::erase_if(records, [&](const engine::Record& record) { return record.key == own.key; });
    if (own.body) records.push_back(own);
  }
  return records;
}

std::int64_t Statement::write_parquet(const plan::PlanRef& rows, const plan::ParquetOutput& file) {
  return reading_transaction().write_parquet(resolve_(rows), file);
}

void Statement::edit_catalog(CatalogEdit edit) { commit_.edits.push_back(std::move(edit)); }
void Statement::add_records(RecordSource source) { commit_.records.push_back(std::move(source)); }

}  // namespace firn::storage
