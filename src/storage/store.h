#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <memory>

#include "base/clock.h"
#include "catalog/catalog.h"
#include "engine/engine.h"
#include "storage/directory.h"
#include "storage/ledger.h"
#include "storage/locks.h"
#include "storage/sequences.h"
#include "storage/stage_folders.h"

namespace firn::storage {

struct StoreOptions {
  /// Created on first use. Empty keeps nothing.
  std::filesystem::path directory;
  std::shared_ptr<Clock> clock;
  /// The only files outside the directory that a plan may read.
  std::vector<std::filesystem::path> readable_files;
  /// Zero leaves it to the engine.
  std::int64_t memory_limit_bytes = 0;
  /// Folders outside the directory that stand for cloud storage.
  std::vector<std::filesystem::path> mapped_folders;
  Optimizations optimizations;
  /// As EngineOptions::address.
  std::string engine;
};

struct TableSize {
  std::int64_t rows = 0;
  /// An estimate, from the row count and the columns' types.
  std::int64_t bytes = 0;
  /// The same, of the removed rows that are still kept.
  std::int64_t past_bytes = 0;
};
/// The bytes that those estimates count for a value.
std::int64_t nominal_width(const Type& type);

using CatalogEdit = std::function<void(catalog::Catalog&)>;
/// Given the commit's time, adds records to it.
using RecordSource = std::function<void(Instant, std::vector<engine::Record>&)>;

/// What a statement leaves for its transaction's commit, besides rows.
struct Deferred {
  std::vector<engine::Record> notes;
  std::vector<std::function<void()>> actions;

  void add(const Deferred& later);
};

/// All that one commit publishes.
struct Commit {
  PendingChanges changes;
  std::vector<CatalogEdit> edits;
  std::vector<RecordSource> records;
  Deferred deferred;
};

/// A data directory: the catalog and every table's versions. Safe to call from any thread.
class Store {
 public:
  /// Opens and recovers the directory; a new one has an empty catalog.
  /// Throws, leaving it untouched, if it is in use, is not Firn's, or has a newer format.
  explicit Store(StoreOptions options);

  /// Whether nothing was ever committed.
  [[nodiscard]] bool is_new() const;
  [[nodiscard]] catalog::CatalogRef catalog() const;
  /// The clock's time, or the last commit's if that is later.
  [[nodiscard]] Instant now() const;
  /// The same, but before any commit that is under way: all those timed up to it are published.
  [[nodiscard]] Instant settled_now() const;
  /// Throws if a manual clock may not move to this time, which is so if it would age data that is in real use.
  void check_clock_move(Instant target) const;
  ObjectId new_object_id();
  /// A table's committed size. Empty for a dynamic table that is not initialized.
  [[nodiscard]] std::optional<TableSize> size_of(ObjectId table) const;

  /// A data timestamp, and the store as of it: every commit timed up to it is in, and none can be any more.
  /// It is `preferred`, an instant just past, if the catalog is as it was then; otherwise it is a new one.
  ReadPoint take_timestamp(std::optional<Instant> preferred = std::nullopt);
  /// The last commit.
  ReadPoint read_point();
  /// Times the commit, makes it durable together with `work`, and publishes it. Commits run one at a time.
  Instant commit(engine::Transaction& work, const Commit& commit);
  /// Stores records that belong to no commit. It takes no time, and so leaves a manual clock alone.
  void write_records(const RecordSource& source);
  /// Has the records stored with the next commit or `write_records` that succeeds, before that one's own.
  void add_to_backlog(std::vector<engine::Record> records);
  void store_backlog();
  /// Leaves work that has failed for want of a resource, to be tried until it succeeds.
  void owe(std::function<void()> work);
  /// Tries that work, and throws if it fails again.
  void settle_debts();
  /// Frees what retention, views and `holds` no longer need. `holds` is asked after the views are.
  void clean_up(const std::function<Holds()>& holds);

  /// Holds up clean-up, so that the rows of a dropped table are either all there or known to be gone.
  [[nodiscard]] std::unique_lock<std::mutex> pause_clean_up() { return std::unique_lock(clean_up_mutex_); }
  /// Calls `observer` after each commit that edits the catalog, on its thread. Set it while nothing else runs.
  void observe_catalog(std::function<void()> observer) { on_catalog_change_ = std::move(observer); }

  StorageId new_storage_id();
  /// Empty if it keeps nothing.
  [[nodiscard]] const std::filesystem::path& path() const { return directory_.path(); }
  [[nodiscard]] const Optimizations& optimizations() const { return optimizations_; }
  [[nodiscard]] Clock& clock() const { return *clock_; }
  [[nodiscard]] engine::Engine& engine() const { return *engine_; }
  [[nodiscard]] const StageFolders& stage_folders() const { return stage_folders_; }
  Ledger& ledger() { return ledger_; }
  Locks& locks() { return locks_; }
  Sequences& sequences() { return sequences_; }
  /// Makes the numbers drawn so far durable. A commit does so too.
  void save_sequences();

 private:
  void recover();
  /// Whether the object exists, or can be restored.
  [[nodiscard]] bool is_known(ObjectId id) const;
  void free(const Garbage& garbage);
  Instant next_time(Duration resolution);
  void commit_with_backlog(engine::Transaction* work, std::vector<engine::Record> records);

  Directory directory_;
  StageFolders stage_folders_;
  std::shared_ptr<Clock> clock_;
  Optimizations optimizations_;
  Sequences sequences_;
  std::unique_ptr<engine::Engine> engine_;
  Ledger ledger_;
  Locks locks_;
  std::function<void()> on_catalog_change_;
  std::mutex commit_mutex_;
  std::mutex clean_up_mutex_;
  Garbage unfreed_;
  mutable std::mutex timing_mutex_;
  std::optional<Instant> committing_;
  /// The last commit time or data timestamp given out. Changed under `commit_mutex_`.
  std::atomic<Instant> last_time_;
  std::atomic<std::int64_t> last_id_{0};
  std::atomic<bool> is_new_{true};
  /// Whether the directory has only ever run under a manual clock.
  bool is_simulated_ = false;
  std::atomic<bool> committed_since_clean_up_{false};
  std::mutex backlog_mutex_;
  std::vector<engine::Record> backlog_;
  std::mutex debts_mutex_;
  std::vector<std::function<void()>> debts_;
};

}  // namespace firn::storage
