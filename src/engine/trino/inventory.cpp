#include "engine/trino/inventory.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/stored_json.h"
#include "base/uuid.h"
#include "engine/trino/claim.h"

namespace firn::engine::trino {

FIRN_STORED(StoredColumn, name, type, has_nanoseconds)
FIRN_STORED(Table, name, columns)
FIRN_STORED(Cleanup, key, table, stamps, source, again_at)
FIRN_STORED(MaintenanceNeed, writes, purge_through, last_write)

namespace {

constexpr const char* kTable = "trino_table";
constexpr const char* kCleanup = "trino_debt";
constexpr const char* kMaintenanceNeed = "trino_wear";
constexpr const char* kRowId = "trino_row_id";

template <class Body>
Body body_of(const Record& record) {
  return nlohmann::json::parse(record.body.value_or("")).get<Body>();
}

std::string key_of(StorageId id) { return std::to_string(raw(id)); }
StorageId id_of(const Record& record) { return StorageId{std::stoll(record.key)}; }
Record record_of(const Cleanup& cleanup) { return {kCleanup, cleanup.key, stored_text(cleanup)}; }

}  // namespace

std::vector<Record> removals_of_inventory(Engine& local) {
  std::vector<Record> removals;
  for (const char* kind : {kTable, kCleanup, kMaintenanceNeed, kRowId, Claim::kRecord}) {
    for (const Record& record : local.records(kind)) removals.push_back({kind, record.key});
  }
  return removals;
}

Inventory::Inventory(Engine& local, const Address& address, const std::string& schema)
    : local_(local),
      schema_(print_name(address.catalog) + '.' + print_name(schema)),
      process_tag_(random_uuid().substr(0, 8)) {
  for (const Record& record : local.records(kTable)) tables_[id_of(record)] = body_of<Table>(record);
  for (const Record& record : local.records(kCleanup)) cleanups_[record.key] = body_of<Cleanup>(record);
  for (const Record& record : local.records(kMaintenanceNeed)) needs_[id_of(record)] = body_of<MaintenanceNeed>(record);
  for (const Record& record : local.records(kRowId)) last_row_id_ = body_of<std::int64_t>(record);
}

Stamp Inventory::adopt(const StoredTables& kept) {
  InventoryChange entries;
  for (const auto& [id, table] : tables_) {
    if (!kept.contains(id)) entries.dropped.insert(id);
  }
  if (!entries.dropped.empty()) commit(entries, {});
  for (const auto& [id, table] : kept) rows_[id] = table.rows;
  Stamp highest = 0;
  for (const auto& [key, cleanup] : cleanups_) {
    if (!cleanup.stamps.empty()) highest = std::max(highest, *cleanup.stamps.rbegin());
  }
  return highest;
}

std::string Inventory::new_name(std::string_view prefix) {
  const std::scoped_lock lock(mutex_);
  return fmt::format("{}_{}_{}", prefix, process_tag_, ++names_);
}

bool Inventory::has_table(StorageId id) const {
  const std::scoped_lock lock(mutex_);
  return tables_.contains(id);
}

bool Inventory::has_table(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(tables_, [&](const auto& entry) { return entry.second.name == name; });
}

Table Inventory::table(StorageId id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = tables_.find(id);
  if (found == tables_.end()) throw internal_error("A table's rows were read after they were removed.");
  return found->second;
}

std::int64_t Inventory::count_rows(StorageId id, std::int64_t more) {
  const std::scoped_lock lock(mutex_);
  return rows_[id] += more;
}

Target Inventory::target(StorageId id) const {
  Table found = table(id);
  Target target{qualified(found.name), std::move(found.columns)};
  const std::scoped_lock lock(mutex_);
  for (const auto& [key, cleanup] : cleanups_) {
    if (cleanup.table == found.name) target.void_stamps.insert(cleanup.stamps.begin(), cleanup.stamps.end());
  }
  return target;
}

void Inventory::set_table(StorageId id, std::optional<Table> table) {
  const std::scoped_lock lock(mutex_);
  tables_.erase(id);
  if (table) tables_[id] = *std::move(table);
}

std::shared_ptr<std::shared_timed_mutex> Inventory::turns_of(const std::string& table) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(turns_, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<std::shared_timed_mutex> turns = turns_[table].lock();
  if (!turns) turns_[table] = turns = std::make_shared<std::shared_timed_mutex>();
  return turns;
}

void Inventory::store(const Cleanup& cleanup) { local_.begin({})->commit({record_of(cleanup)}); }

void Inventory::schedule(const std::vector<Cleanup>& cleanups) {
  const std::scoped_lock lock(mutex_);
  for (const Cleanup& cleanup : cleanups) cleanups_[cleanup.key] = cleanup;
}

void Inventory::commit(const InventoryChange& entries, std::vector<Record> records) {
  const std::scoped_lock one_at_a_time(writing_);
  std::vector<Cleanup> scheduled = entries.scheduled;
  for (const StorageId id : entries.reshaped) records.push_back({kTable, key_of(id), stored_text(table(id))});
  std::map<StorageId, MaintenanceNeed> totals = entries.needs.empty() ? entries.needs : needs();
  for (const auto& [id, more] : entries.needs) {
    MaintenanceNeed& total = totals[id];
    total = {total.writes + more.writes, std::max(total.purge_through, more.purge_through), SystemClock().now()};
    records.push_back({kMaintenanceNeed, key_of(id), stored_text(total)});
  }
  for (const StorageId id : entries.dropped) {
    scheduled.push_back({new_name("cleanup"), table(id).name});
    records.insert(records.end(), {{kTable, key_of(id)}, {kMaintenanceNeed, key_of(id)}});
  }
  for (const Cleanup& cleanup : entries.cancelled) records.push_back({kCleanup, cleanup.key});
  for (const Cleanup& cleanup : scheduled) records.push_back(record_of(cleanup));
  if (entries.last_row_id > last_row_id()) records.push_back({kRowId, "", std::to_string(entries.last_row_id)});
  local_.begin({})->commit(records);

  schedule(scheduled);
  const std::scoped_lock lock(mutex_);
  last_row_id_ = std::max(last_row_id_, entries.last_row_id);
  for (const auto& entry : entries.needs) needs_[entry.first] = totals[entry.first];
  for (const StorageId id : entries.dropped) {
    tables_.erase(id);
    rows_.erase(id);
    needs_.erase(id);
  }
}

std::vector<Cleanup> Inventory::cleanups_due(Instant now) const {
  std::vector<Cleanup> due;
  std::unique_lock lock(mutex_);
  for (const auto& [key, cleanup] : cleanups_) {
    if (cleanup.again_at.value_or(now) <= now) due.push_back(cleanup);
  }
  lock.unlock();
  if (due.empty()) return due;
  // A commit that was reported as failed may have reached the disk, and cancelled these cleanups there.
  std::set<std::string> stored;
  for (const Record& record : local_.records(kCleanup)) stored.insert(record.key);
  std::erase_if(due, [&](const Cleanup& cleanup) { return !stored.contains(cleanup.key); });
  return due;
}

void Inventory::note_cleaned(const Cleanup& cleanup) {
  local_.begin({})->commit({cleanup.again_at ? record_of(cleanup) : Record{kCleanup, cleanup.key}});
  const std::scoped_lock lock(mutex_);
  cleanups_[cleanup.key] = cleanup;
  if (!cleanup.again_at) cleanups_.erase(cleanup.key);
}

std::map<StorageId, MaintenanceNeed> Inventory::needs() const {
  const std::scoped_lock lock(mutex_);
  return needs_;
}

void Inventory::note_tidied(StorageId id, const MaintenanceNeed& done, bool last) {
  const std::scoped_lock one_at_a_time(writing_);
  const std::map<StorageId, MaintenanceNeed> all = needs();
  if (!all.contains(id)) return;
  const MaintenanceNeed& now = all.at(id);
  const MaintenanceNeed left{now.writes - done.writes, now.purge_through > done.purge_through ? now.purge_through : 0,
                             SystemClock().now()};
  const bool is_over = last && now.last_write == done.last_write;
  local_.begin({})->commit({{kMaintenanceNeed, key_of(id), is_over ? std::nullopt : std::optional(stored_text(left))}});
  const std::scoped_lock lock(mutex_);
  needs_[id] = left;
  if (is_over) needs_.erase(id);
}

std::int64_t Inventory::last_row_id() const {
  const std::scoped_lock lock(mutex_);
  return last_row_id_;
}

}  // namespace firn::engine::trino
