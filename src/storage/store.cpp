#include "storage/store.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "catalog/governance.h"
#include "catalog/hidden_tables.h"
#include "catalog/role_keys.h"
#include "catalog/sources.h"
#include "runtime/open.h"
#include "storage/loads.h"
#include "storage/migration.h"
#include "storage/records.h"
#include "types/value_text.h"

namespace firn::storage {
namespace {

/// How far a manual clock may take a directory that is in real use ahead of the system's clock.
constexpr std::chrono::minutes kMostLead{15};
/// Data timestamps are whole milliseconds, so that two of them also differ when displayed.
constexpr std::chrono::milliseconds kTimestampStep{1};
/// Rows that are purged before their merge never reach the column store, so a clean-up follows heavy writes closely.
constexpr std::int64_t kRowsWorthCleanUp = 200'000;

void record_differences(const catalog::Catalog& before, const catalog::Catalog& after, std::vector<Record>& records) {
  using Objects = catalog::Catalog::Objects;
  const auto add_new = [&](const Objects& old_ones, const Objects& new_ones) {
    for (const auto& [id, object] : new_ones) {
      const auto old = old_ones.find(id);
      if ((old == old_ones.end() || old->second != object) && !catalog::base_of(*object).is_temporary())
        records.push_back(to_record(*object));
    }
  };
  add_new(before.objects(), after.objects());
  add_new(before.dropped(), after.dropped());
  for (const Objects* old_ones : {&before.objects(), &before.dropped()}) {
    for (const auto& [id, object] : *old_ones) {
      if (!after.objects().contains(id) && !after.dropped().contains(id) && !catalog::base_of(*object).is_temporary())
        records.push_back(removal(to_record(*object)));
    }
  }
}

/// With ROW_TIMESTAMP, an update of hidden columns alone changes the commit time, which a reader may use.
PendingChange all_visible(PendingChange change) {
  change.hidden = 0;
  return change;
}

std::vector<std::filesystem::path> with(std::vector<std::filesystem::path> folders, const std::filesystem::path& more) {
  folders.push_back(more);
  return folders;
}

}  // namespace

void Deferred::add(const Deferred& later) {
  notes.insert(notes.end(), later.notes.begin(), later.notes.end());
  actions.insert(actions.end(), later.actions.begin(), later.actions.end());
}

Store::Store(StoreOptions options)
    : directory_(options.directory),
      stage_folders_(options.directory),
      clock_(std::move(options.clock)),
      optimizations_(options.optimizations),
      engine_(runtime::open_engine({options.engine, options.directory, options.readable_files,
                                    options.memory_limit_bytes, with(options.mapped_folders, stage_folders_.root()),
                                    [this](const engine::CounterDraw& draw) { return sequences_.draw(draw); },
                                    optimizations_, directory_.version() == 1, stage_folders_.root()})) {
  if (!load_counters(*engine_)) directory_.require_unfilled();
  migrate(directory_, *engine_, migrations());
  recover();
  const auto known = std::bind_front(&Store::is_known, this);
  stage_folders_.sweep(known);
  stage_folders_.sweep_imports(*catalog());
  if (const auto removals = orphaned_loads(*engine_, known); !removals.empty()) engine_->begin({})->commit(removals);
}

bool Store::is_known(ObjectId id) const {
  const catalog::CatalogRef latest = catalog();
  return latest->objects().contains(id) || latest->dropped().contains(id);
}

void Store::recover() {
  is_simulated_ = clock_->is_manual();
  if (const auto counters = load_counters(*engine_)) {
    directory_.mark_filled();
    is_new_ = false;
    last_id_ = counters->last_id;
    last_time_ = counters->last_time;
    // If the kind of clock was not recorded, only a time far in the future shows that it was manual.
    is_simulated_ &= counters->simulated.value_or(counters->last_time > SystemClock().now() + std::chrono::days(1));
    if (clock_->now() > counters->last_time) check_clock_move(clock_->now());
    clock_->advance_to(counters->last_time);
  }
  const std::vector<Version> versions = load_versions(*engine_);
  engine::StoredTables tables;
  Stamp last_stamp = 0;
  std::map<ObjectId, Stamp> highest;
  for (const Version& version : versions) {
    highest[version.table] = std::max(highest[version.table], version.state.snapshot.highest);
    last_stamp = std::max(last_stamp, version.state.snapshot.highest);
  }
  // The transaction that retired a physical table may have written to it first, under a stamp past its last version's.
  for (const Version& version : versions) {
    if (version.state.storage != StorageId{}) tables[version.state.storage] = {highest[version.table], version.rows};
  }
  last_stamp = std::max(last_stamp, engine_->adopt(tables));

  std::map<StorageId, std::vector<Stamp>> unfinished;
  std::vector<Record> removals;
  for (const OpenWrite& write : load_open_writes(*engine_)) {
    if (tables.contains(write.storage)) unfinished[write.storage].push_back(write.stamp);
    removals.push_back(removal(to_record(write)));
    // An engine may undo the write later, so its stamp must not be reused.
    last_stamp = std::max(last_stamp, write.stamp);
  }
  if (!removals.empty()) {
    const auto engine_transaction = engine_->begin({});
    for (const auto& [table, stamps] : unfinished) engine_transaction->undo(table, stamps);
    engine_transaction->suspend(removals);
  }
  ledger_.restore(std::make_shared<catalog::Catalog>(load_catalog(*engine_)), last_time_, versions, last_stamp);
  if (const auto gone = sequences_.restore(*engine_, *catalog()); !gone.empty()) engine_->begin({})->commit(gone);
  if (const auto gone = commit_times_.restore(*engine_, *catalog()); !gone.empty()) engine_->begin({})->commit(gone);
}

bool Store::is_new() const { return is_new_; }
catalog::CatalogRef Store::catalog() const { return ledger_.catalog(); }
Instant Store::now() const { return std::max(clock_->now(), last_time_.load()); }
ObjectId Store::new_object_id() { return ObjectId{++last_id_}; }
StorageId Store::new_storage_id() { return StorageId{++last_id_}; }

void Store::check_clock_move(Instant target) const {
  if (is_simulated_ || target <= SystemClock().now() + kMostLead) return;
  throw Error(
      errc::kInvalidValue,
      fmt::format("The data directory '{}' has run on the real clock, so --clock cannot take it into the future, "
                  "to {}: that would expire its streams and history for good. Use a new directory, or :memory:.",
                  path().string(), instant_text(target)));
}

std::int64_t Store::rows_of(ObjectId table) const {
  const auto version = ledger_.version_at(table, Instant::max());
  return version ? version->rows : 0;
}

Instant Store::settled_now() const {
  const std::scoped_lock lock(timing_mutex_);
  return committing_ ? *committing_ - Duration(1) : now();
}

Instant Store::next_time(Duration resolution) {
  const Instant time = clock_->next_after(last_time_, resolution);
  last_time_ = time;
  return time;
}

ReadPoint Store::take_timestamp(std::optional<Instant> preferred) {
  // More than one new timestamp in a millisecond would otherwise take commit times ever further ahead of the clock.
  const Duration lead = last_time_.load() - clock_->now();
  if (!preferred && lead > kTimestampStep)
    std::this_thread::sleep_for(std::min<Duration>(lead - kTimestampStep, kTimestampStep));
  const std::scoped_lock lock(commit_mutex_);
  if (std::optional<ReadPoint> read_point = preferred ? ledger_.read_point_at(*preferred) : std::nullopt) {
    last_time_ = std::max(last_time_.load(), read_point->time);
    return *std::move(read_point);
  }
  if (std::optional<ReadPoint> read_point = ledger_.read_point_at(next_time(kTimestampStep)))
    return *std::move(read_point);
  throw internal_error("A new timestamp is older than the last commit.");
}

ReadPoint Store::read_point() {
  std::map<ObjectId, Version> none;
  return ledger_.read_point({}, none);
}

Instant Store::commit(engine::Transaction& engine_transaction, const Commit& commit) {
  engine_transaction.prepare();
  // An edit of the catalog may fail, and reads the catalog as published, so it commits alone.
  const auto can_join = [&](CommitRequest& first, CommitRequest& next) {
    return optimizations_.has(Optimization::GroupCommit) && first.commit.edits.empty() && next.commit.edits.empty() &&
           first.engine_transaction.join(next.engine_transaction);
  };
  CommitRequest request{engine_transaction, commit};
  commit_queue_.run(request, can_join, std::bind_front(&Store::commit_group, this));
  note_garbage(commit.changes);
  for (const auto& action : commit.deferred.actions) action();
  if (!commit.edits.empty()) stage_folders_.sweep(std::bind_front(&Store::is_known, this));
  if (on_commit_) on_commit_(commit);
  const std::scoped_lock lock(waiters_mutex_);
  committed_.notify_all();
  if (!commit.edits.empty()) catalog_changed_.notify_all();
  return request.time;
}

void Store::commit_group(const std::vector<CommitRequest*>& group) {
  const std::scoped_lock lock(commit_mutex_);
  std::vector<Record> records;
  catalog::CatalogRef objects = ledger_.catalog();
  if (const std::vector<CatalogEdit>& edits = group.front()->commit.edits; !edits.empty()) {
    auto edited = std::make_shared<catalog::Catalog>(*objects);
    edited->forget_expired(now());
    for (const CatalogEdit& edit : edits) edit(*edited);
    catalog::keep_protection(*catalog(), *edited);
    catalog::keep_source_tables(*catalog(), *edited);
    catalog::follow_references(*edited);
    catalog::follow_hosts(*edited);
    catalog::confine_database_roles(*catalog(), *edited);
    record_differences(*objects, *edited, records);
    objects = std::move(edited);
  }

  std::unique_lock timing(timing_mutex_);
  for (CommitRequest* request : group) request->time = next_time(Duration(1));
  committing_ = group.front()->time;
  timing.unlock();
  const auto settle = [](Store* store) {
    const std::scoped_lock again(store->timing_mutex_);
    store->committing_.reset();
  };
  const std::unique_ptr<Store, decltype(settle)> under_way(this, settle);
  Unpublished versions;
  for (const auto* request : group) {
    const Commit& commit = request->commit;
    for (const auto& [table, change] : commit.changes) {
      const auto* relation = objects->get<catalog::Relation>(table);
      const bool has_times = relation != nullptr && relation->row_timestamp;
      if (has_times && !change.has_commit_times) commit_times_.add(*relation, change.stamps, request->time, records);
      const Version& version = has_times ? ledger_.add_version(versions, table, all_visible(change), request->time)
                                         : ledger_.add_version(versions, table, change, request->time);
      if (!change.temporary) records.push_back(to_record(version));
    }
    for (const RecordSource& source : commit.records) source(request->time, records);
    records.insert(records.end(), commit.deferred.notes.begin(), commit.deferred.notes.end());
  }
  const std::int64_t drawn = sequences_.add_unsaved(records);
  commit_with_backlog(
      group.front()->engine_transaction, std::move(records),
      std::ranges::all_of(group, [](const CommitRequest* request) { return request->commit.leaves_sync; }));
  sequences_.saved(drawn);
  ledger_.publish(group.back()->time, std::move(versions), std::move(objects));
  is_new_ = false;
}

void Store::note_garbage(const PendingChanges& changes) {
  // Versions also wait for a clean-up, to be paged, and a restart must read those that have not been.
  constexpr std::int64_t kRowsForVersion = kRowsWorthCleanUp / 4096;
  const std::scoped_lock lock(garbage_mutex_);
  for (const auto& [table, change] : changes) garbage_ += kRowsForVersion + change.removed;
  if (garbage_ >= kRowsWorthCleanUp) garbage_grown_.notify_one();
}

void Store::await_garbage(Duration longest, const std::stop_token& stop) {
  std::unique_lock lock(garbage_mutex_);
  garbage_grown_.wait_for(lock, stop, longest, [&] { return garbage_ >= kRowsWorthCleanUp; });
  garbage_ = 0;
}

Instant Store::await_commit(Instant after, Duration longest, const std::stop_token& stop) {
  std::unique_lock lock(waiters_mutex_);
  committed_.wait_for(lock, stop, longest, [&] { return ledger_.last_commit() > after; });
  return ledger_.last_commit();
}

catalog::CatalogRef Store::await_catalog(const catalog::CatalogRef& known, Duration longest,
                                         const std::stop_token& stop) {
  std::unique_lock lock(waiters_mutex_);
  catalog_changed_.wait_for(lock, stop, longest, [&] { return catalog() != known; });
  return catalog();
}

void Store::write_records(const RecordSource& source) {
  const std::scoped_lock lock(commit_mutex_);
  std::vector<Record> records;
  source(last_time_, records);
  const std::int64_t drawn = sequences_.add_unsaved(records);
  std::unique_lock backlog(backlog_mutex_);
  const bool has_records = !records.empty() || !backlog_.empty();
  backlog.unlock();
  if (has_records) commit_with_backlog(*engine_->begin({}), std::move(records));
  sequences_.saved(drawn);
}

void Store::commit_with_backlog(engine::Transaction& engine_transaction, std::vector<Record> records,
                                bool leaves_sync) {
  std::unique_lock lock(backlog_mutex_);
  const auto taken = std::ssize(backlog_);
  records.insert(records.begin(), backlog_.begin(), backlog_.end());
  lock.unlock();
  records.push_back(to_record(Counters{last_id_, last_time_, is_simulated_}));
  if (leaves_sync) {
    engine_transaction.commit_unsynced(std::move(records));
  } else {
    engine_transaction.commit(std::move(records));
  }
  directory_.mark_filled();
  lock.lock();
  backlog_.erase(backlog_.begin(), backlog_.begin() + taken);
}

void Store::add_to_backlog(std::vector<Record> records) {
  const std::scoped_lock lock(backlog_mutex_);
  std::ranges::move(records, std::back_inserter(backlog_));
}

void Store::store_backlog() {
  write_records([](Instant /*time*/, std::vector<Record>& /*records*/) {});
}

void Store::add_pending_rollback(std::function<void()> rollback) {
  const std::scoped_lock lock(pending_rollbacks_mutex_);
  pending_rollbacks_.push_back(std::move(rollback));
}

void Store::retry_pending_rollbacks() {
  const std::scoped_lock lock(pending_rollbacks_mutex_);
  for (; !pending_rollbacks_.empty(); pending_rollbacks_.pop_back()) pending_rollbacks_.back()();
}

void Store::save_sequences() {
  if (!sequences_.is_saved()) store_backlog();
}

void Store::free(const Garbage& garbage) {
  std::vector<Record> removals;
  for (const Version& version : garbage.versions) removals.push_back(removal(to_record(version)));
  for (const PageId& page : garbage.pages) VersionPages::remove(page, removals);
  engine::until_done([&](const engine::Retry& previous) {
    const auto engine_transaction = engine_->begin({}, previous);
    for (const StorageId table : garbage.tables) engine_transaction->drop_table(table);
    for (const auto& [table, through] : garbage.dead_rows) engine_transaction->purge(table, through);
    engine_transaction->commit(removals);
  });
}

void Store::clean_up(const std::function<Holds()>& holds) {
  const std::scoped_lock lock(clean_up_mutex_);
  retry_pending_rollbacks();
  const Instant horizon = ledger_.advance_horizon(now());
  // What could not be freed last time goes first.
  if (unfreed_.versions.empty()) unfreed_ = ledger_.collect(horizon, now(), holds());
  if (!unfreed_.versions.empty()) free(unfreed_);
  unfreed_ = {};
  engine_->note_retired(ledger_.retired_tables());
  for (const std::vector<Version>& stretch : ledger_.stretches_to_page()) {
    std::vector<Record> records;
    VersionPages::store(stretch, records);
    engine_->begin({})->suspend(std::move(records));
    ledger_.note_page(stretch);
  }
}

}  // namespace firn::storage
