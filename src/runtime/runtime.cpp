#include "runtime/runtime.h"

#include <algorithm>

#include "engine/duckdb/column_store.h"
#include "runtime/anticipation.h"
#include "runtime/transaction.h"

namespace firn::runtime {
namespace {

using engine::EngineOptions;

/// Format 1 kept its records in DuckDB, and its commit marker counted them. Until the directory says that it has a
/// later format, an older Firn may have written to it, so the log is made anew from those records.
std::unique_ptr<engine::ColumnStore> import_format_1(const EngineOptions& options) {
  log::CommitMarker marker(options.directory);
  auto store = engine::duck::open_column_store(options, marker.read().value_or(0));
  log::Records records = store->records_of_format_1();
  marker.write(0);
  std::error_code problem;
  std::filesystem::remove_all(log::Log::folder_in(options.directory), problem);
  if (problem) throw disk_error(problem);
  log::Log fresh(options.directory);
  if (!records.empty()) fresh.append({store->last_commit(), std::move(records)});
  return store;
}

class Runtime final : public engine::Engine {
 public:
  explicit Runtime(const EngineOptions& options)
      : budgets_(options.memory_limit_bytes),
        store_(options.is_format_1 ? import_format_1(options) : nullptr),
        log_(options.directory),
        recent_(options.optimizations.has(Optimization::RecentChanges) ? budgets_.changes() : 0),
        logged_(log_, opened_store(options), recent_),
        indexes_(tiers(), options.directory, budgets_),
        merger_(tiers(), log_, indexes_, budgets_),
        parts_{tiers(), indexes_, merger_, budgets_, options.optimizations, options.counters} {}

  [[nodiscard]] bool is_blank() const { return log_.end() == 0; }

  std::unique_ptr<engine::Transaction> begin(const Watch& watch, const engine::Retry& previous) override {
    return begin_transaction(parts_, watch, previous);
  }

  void check(const plan::PlanRef& /*plan*/) const override {}
  [[nodiscard]] bool is_at(std::string_view address) const override { return address == engine::kEmbedded; }

  std::vector<engine::Record> records(std::string_view kind) override { return log_.records(kind); }

  Stamp adopt(const engine::StoredTables& tables) override {
    store_->adopt(tables);
    Stamp highest = logged_.adopt(tables);
    std::map<StorageId, Stamp> purged;
    for (const auto& [id, table] : tables) purged[id] = 0;
    for (const log::Record& record : log_.records(kPurgedRecord)) {
      const auto table = purged.find(StorageId{std::stoll(record.key)});
      if (table != purged.end()) table->second = std::stoll(record.body.value_or(""));
    }
    // An index may have been built at a snapshot whose last stamps never committed. If one of those were given out
    // again, the index would take its rows for known.
    highest = std::max(highest, indexes_.open(purged));
    for (const log::Record& record : log_.records(kUnfinishedRecord)) {
      const Undo write{StorageId{std::stoll(record.body.value_or(""))}, {std::stoll(record.key)}};
      highest = std::max(highest, write.stamps.front());
      if (tables.contains(write.table)) roll_back(parts_, {write}, {});
      logged_.defer({{record.kind, record.key}});
    }
    merger_.start();
    return highest;
  }

  void anticipate(const std::vector<plan::Changes>& changes, Duration budget, const Watch& watch) override {
    if (parts_.optimizations.has(Optimization::Indexes) && parts_.optimizations.has(Optimization::InMemory))
      build_likely_indexes(parts_, changes, budget, watch);
  }

  void note_retired(const std::set<StorageId>& tables) override {
    for (const StorageId table : tables) indexes_.forget(table);
  }

  void sync() override { logged_.sync_written(); }

  [[nodiscard]] engine::Backlog backlog() const override {
    return {static_cast<std::int64_t>(logged_.backlog().bytes), merger_.is_failing()};
  }

  void checkpoint(const Watch& watch) override {
    indexes_.maintain();
    indexes_.await_builds(watch);
    merger_.checkpoint();
  }

  void copy_to(const std::filesystem::path& folder, const Watch& watch) override { merger_.copy_to(folder, watch); }

 private:
  engine::ColumnStore& opened_store(const EngineOptions& options) {
    if (!store_) store_ = engine::duck::open_column_store(options, log_.store_commit_needed());
    return *store_;
  }
  Tiers tiers() { return {recent_, logged_, *store_}; }

  Budgets budgets_;
  std::unique_ptr<engine::ColumnStore> store_;
  log::Log log_;
  RecentChanges recent_;
  LoggedChanges logged_;
  Indexes indexes_;
  Merger merger_;
  Parts parts_;
};

}  // namespace

Embedded open_embedded(const EngineOptions& options) {
  auto engine = std::make_unique<Runtime>(options);
  const bool is_blank = engine->is_blank();
  return {std::move(engine), is_blank};
}

}  // namespace firn::runtime
