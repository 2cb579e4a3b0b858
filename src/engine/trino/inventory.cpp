#include "engine/trino/inventory.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/stored_json.h"
#include "base/uuid.h"

namespace firn::engine::trino {

FIRN_STORED(StoredColumn, name, type, has_nanoseconds)
FIRN_STORED(Table, name, columns)
FIRN_STORED(Debt, key, table, stamps, source, again_at)
FIRN_STORED(Wear, writes, purge_through, last_write)

namespace {

constexpr const char* kTable = "trino_table";
constexpr const char* kDebt = "trino_debt";
constexpr const char* kWear = "trino_wear";
constexpr const char* kRowId = "trino_row_id";

template <class Body>
Body body_of(const Record& record) {
  return nlohmann::json::parse(record.body.value_or("")).get<Body>();
}

std::string key_of(StorageId id) { return std::to_string(raw(id)); }
StorageId id_of(const Record& record) { return StorageId{std::stoll(record.key)}; }
Record record_of(const Debt& debt) { return {kDebt, debt.key, stored_text(debt)}; }

}  // namespace

Inventory::Inventory(Engine& local, const Address& address, const std::string& schema)
    : local_(local), schema_(print_name(address.catalog) + '.' + print_name(schema)), run_(random_uuid().substr(0, 8)) {
  for (const Record& record : local.records(kTable)) tables_[id_of(record)] = body_of<Table>(record);
  for (const Record& record : local.records(kDebt)) debts_[record.key] = body_of<Debt>(record);
  for (const Record& record : local.records(kWear)) wear_[id_of(record)] = body_of<Wear>(record);
  for (const Record& record : local.records(kRowId)) last_row_id_ = body_of<std::int64_t>(record);
}

Stamp Inventory::adopt(const std::map<StorageId, Stamp>& kept) {
  Entries entries;
  for (const auto& [id, table] : tables_) {
    if (!kept.contains(id)) entries.dropped.insert(id);
  }
  if (!entries.dropped.empty()) commit(entries, {});
  Stamp highest = 0;
  for (const auto& [key, debt] : debts_) {
    if (!debt.stamps.empty()) highest = std::max(highest, *debt.stamps.rbegin());
  }
  return highest;
}

std::string Inventory::new_name(std::string_view prefix) {
  const std::scoped_lock lock(mutex_);
  return fmt::format("{}_{}_{}", prefix, run_, ++names_);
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

Target Inventory::target(StorageId id) const {
  Table found = table(id);
  Target target{qualified(found.name), std::move(found.columns)};
  const std::scoped_lock lock(mutex_);
  for (const auto& [key, debt] : debts_) {
    if (debt.table == found.name) target.void_stamps.insert(debt.stamps.begin(), debt.stamps.end());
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

void Inventory::pledge(const Debt& debt) { local_.begin({})->commit({record_of(debt)}); }

void Inventory::owe(const std::vector<Debt>& debts) {
  const std::scoped_lock lock(mutex_);
  for (const Debt& debt : debts) debts_[debt.key] = debt;
}

void Inventory::commit(const Entries& entries, std::vector<Record> records) {
  const std::scoped_lock one_at_a_time(writing_);
  std::vector<Debt> incurred = entries.incurred;
  for (const StorageId id : entries.reshaped) records.push_back({kTable, key_of(id), stored_text(table(id))});
  std::map<StorageId, Wear> worn = entries.wear.empty() ? entries.wear : wear();
  for (const auto& [id, more] : entries.wear) {
    Wear& total = worn[id];
    total = {total.writes + more.writes, std::max(total.purge_through, more.purge_through), SystemClock().now()};
    records.push_back({kWear, key_of(id), stored_text(total)});
  }
  for (const StorageId id : entries.dropped) {
    incurred.push_back({new_name("debt"), table(id).name});
    records.insert(records.end(), {{kTable, key_of(id)}, {kWear, key_of(id)}});
  }
  for (const Debt& debt : entries.cancelled) records.push_back({kDebt, debt.key});
  for (const Debt& debt : incurred) records.push_back(record_of(debt));
  if (entries.last_row_id > last_row_id()) records.push_back({kRowId, "", std::to_string(entries.last_row_id)});
  local_.begin({})->commit(records);

  owe(incurred);
  const std::scoped_lock lock(mutex_);
  last_row_id_ = std::max(last_row_id_, entries.last_row_id);
  for (const auto& entry : entries.wear) wear_[entry.first] = worn[entry.first];
  for (const StorageId id : entries.dropped) {
    tables_.erase(id);
    wear_.erase(id);
  }
}

std::vector<Debt> Inventory::debts_due(Instant now) const {
  std::vector<Debt> due;
  std::unique_lock lock(mutex_);
  for (const auto& [key, debt] : debts_) {
    if (debt.again_at.value_or(now) <= now) due.push_back(debt);
  }
  lock.unlock();
  if (due.empty()) return due;
  // A commit that was reported as failed may have reached the disk, and cancelled them there.
  std::set<std::string> stored;
  for (const Record& record : local_.records(kDebt)) stored.insert(record.key);
  std::erase_if(due, [&](const Debt& debt) { return !stored.contains(debt.key); });
  return due;
}

void Inventory::note_paid(const Debt& debt) {
  local_.begin({})->commit({debt.again_at ? record_of(debt) : Record{kDebt, debt.key}});
  const std::scoped_lock lock(mutex_);
  debts_[debt.key] = debt;
  if (!debt.again_at) debts_.erase(debt.key);
}

std::map<StorageId, Wear> Inventory::wear() const {
  const std::scoped_lock lock(mutex_);
  return wear_;
}

void Inventory::note_tidied(StorageId id, const Wear& done, bool last) {
  const std::scoped_lock one_at_a_time(writing_);
  const std::map<StorageId, Wear> all = wear();
  if (!all.contains(id)) return;
  const Wear& now = all.at(id);
  const Wear left{now.writes - done.writes, now.purge_through > done.purge_through ? now.purge_through : 0,
                  SystemClock().now()};
  const bool is_over = last && now.last_write == done.last_write;
  local_.begin({})->commit({{kWear, key_of(id), is_over ? std::nullopt : std::optional(stored_text(left))}});
  const std::scoped_lock lock(mutex_);
  wear_[id] = left;
  if (is_over) wear_.erase(id);
}

std::int64_t Inventory::last_row_id() const {
  const std::scoped_lock lock(mutex_);
  return last_row_id_;
}

}  // namespace firn::engine::trino
